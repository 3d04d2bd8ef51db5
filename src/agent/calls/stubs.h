/*
 * A traced function returns to a stub, which goes on to the real return address. There is one for
 * each such address, and it has no state. So a return is right whatever became of the record of
 * calls, as after a longjmp, on another stack, or in another thread.
 */
#pragma once

#include "agent/thread.h"

struct return_stub {
	uint8_t code[16];
	uint32_t next, spare;
	uintptr_t address;
};

/* probes.S has the same count. */
enum {
	STUB_COUNT = 1 << 20,
	STUB_BUCKET_BITS = 16,
};

OURS struct return_stub return_stubs[STUB_COUNT];
OURS uint32_t stub_buckets[1 << STUB_BUCKET_BITS];

/* Returns minus errno, or 0. */
int stubs_start(void);
/* NULL if there is no room for another. */
struct return_stub *stub_create(uintptr_t address);
/* For the time of an exception, as libunwind.so.8 cannot follow their table. */
void stubs_take_off_stack(const uint64_t unwinder[UNWINDER_FUNCTION_COUNT]);
void stubs_put_back(const struct call_state *calls);
/* Tells the unwinder of a static program about them, once. */
void stubs_register_frames(uintptr_t register_frames);

/* NULL if there is none yet. */
static inline struct return_stub *stub_for(uintptr_t address)
{
	uint32_t index = SHARED_LOAD(stub_buckets[bucket_of(address, STUB_BUCKET_BITS)]);
	while (index && UNLIKELY(return_stubs[index].address != address))
		index = return_stubs[index].next;
	return index ? &return_stubs[index] : NULL;
}

/* NULL unless `address` is in one. */
static inline const struct return_stub *stub_at(uintptr_t address)
{
	size_t index = (address - (uintptr_t)return_stubs) / sizeof(*return_stubs);
	return index < STUB_COUNT ? &return_stubs[index] : NULL;
}
