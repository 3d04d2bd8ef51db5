#include "agent/calls/stubs.h"

#include <sys/mman.h>

void probe_exit(void);
extern const char frames_of_stubs[];

uint32_t stub_buckets[1 << STUB_BUCKET_BITS];
static uint32_t last_stub;

int stubs_start(void)
{
	return SYSTEM_CALL(mprotect, (long)return_stubs, sizeof(return_stubs),
			   PROT_READ | PROT_WRITE | PROT_EXEC);
}

struct return_stub *stub_create(uintptr_t address)
{
	static const struct return_stub pattern = {{
		0xff, 0x54, 0x24, 0xe8,	 /* call *-24(%rsp) */
		0xff, 0x35, 14, 0, 0, 0, /* push address(%rip) */
		0xe9,			 /* jmp probe_exit */
	}};
	enum {
		JUMP_OFFSET = 11,
		JUMP_END = 15
	};
	uint32_t index =
		SHARED_LOAD(last_stub) < STUB_COUNT ? SHARED_ADD(last_stub, 1) + 1 : STUB_COUNT;
	if (index >= STUB_COUNT)
		return NULL;
	struct return_stub *stub = &return_stubs[index];
	uint32_t *bucket = &stub_buckets[bucket_of(address, STUB_BUCKET_BITS)];
	int32_t distance = (int32_t)((uintptr_t)probe_exit - (uintptr_t)(stub->code + JUMP_END));
	*stub = pattern;
	memcpy(stub->code + JUMP_OFFSET, &distance, sizeof(distance));
	stub->address = address;
	stub->next = SHARED_LOAD(*bucket);
	while (!SHARED_SWAP(*bucket, stub->next, index))
		continue;
	return stub;
}

/*
 * The record of calls lacks those of a coroutine that has been resumed, so libunwind itself finds
 * them. Setting a frame's address writes it to the stack.
 */
void stubs_take_off_stack(const uint64_t unwinder[UNWINDER_FUNCTION_COUNT])
{
	enum {
		INSTRUCTION_POINTER = 16,
		WORDS_OF_CONTEXT = 128,
		WORDS_OF_CURSOR = 128,
	};
	for (enum unwinder_function i = UNWINDER_GET_CONTEXT; i < UNWINDER_FUNCTION_COUNT; i++)
		if (!unwinder[i])
			return;
	int (*get_context)(void *) = (void *)unwinder[UNWINDER_GET_CONTEXT];
	int (*init_cursor)(void *, void *) = (void *)unwinder[UNWINDER_INIT_CURSOR];
	int (*step)(void *) = (void *)unwinder[UNWINDER_STEP];
	int (*get_register)(void *, int, uintptr_t *) = (void *)unwinder[UNWINDER_GET_REGISTER];
	int (*set_register)(void *, int, uintptr_t) = (void *)unwinder[UNWINDER_SET_REGISTER];
	_Alignas(16) uint64_t context[WORDS_OF_CONTEXT], cursor[WORDS_OF_CURSOR];
	if (get_context(context) < 0 || init_cursor(cursor, context) < 0)
		return;
	uintptr_t address;
	while (step(cursor) > 0 && get_register(cursor, INSTRUCTION_POINTER, &address) == 0)
		if (stub_at(address))
			set_register(cursor, INSTRUCTION_POINTER, stub_at(address)->address);
}

void stubs_put_back(const struct call_state *calls)
{
	enum {
		CALL_SIZE = 4
	};
	uintptr_t readable_page = 0;
	for (uint32_t depth = calls->depth; depth; depth--) {
		/* It may be on the stack of a coroutine that is no more. */
		uintptr_t address = calls->frames[depth].slot, *slot = (uintptr_t *)address;
		if (address / SMALLEST_PAGE != readable_page && !is_readable(address))
			continue;
		readable_page = address / SMALLEST_PAGE;
		const struct return_stub *stub = stub_for(*slot);
		if (stub)
			*slot = (uintptr_t)stub + CALL_SIZE;
	}
}

void stubs_register_frames(uintptr_t register_frames)
{
	enum {
		UNREGISTERED,
		REGISTERING,
		REGISTERED
	};
	static uint32_t state;
	static void *libgcc_object[16];
	if (!register_frames || SHARED_LOAD(state) == REGISTERED)
		return;
	uint64_t mask = signals_block();
	uint32_t before = UNREGISTERED;
	if (SHARED_SWAP(state, before, REGISTERING)) {
		((void (*)(const void *, void *))register_frames)(frames_of_stubs, libgcc_object);
		SHARED_STORE(state, REGISTERED);
	}
	while (SHARED_LOAD(state) != REGISTERED)
		SYSTEM_CALL(sched_yield, 0);
	signals_restore(mask);
}
