#include "runtimes/v8/frameless.h"

#include "binary/elf_file.h"
#include "binary/x86.h"
#include "unwind/lookahead.h"

#define PROLOGUE "\x55\x48\x89\xe5"
#define EPILOGUE "\x48\x8b\xe5\x5d"

enum {
	/* A built-in without a frame may have saved all the registers. */
	MOST_WORDS_PUSHED = 96,
	LONGEST_PROLOGUE = 64,
	LONGEST_EPILOGUE = 24,
	BUILTIN_WINDOW = 4 << 10,
};

/* Baseline code starts by calling a built-in that makes its frame. */
bool spot_is_before_frame(const struct spot *spot)
{
	const struct compilation *compilation = spot->compilation;
	return compilation->is_baseline &&
	       spot->pc - compilation->start < compilation->prologue_size + !spot->is_exact;
}

static bool follows_call(const struct climb *climb, const struct spot *spot)
{
	const struct compilation *compilation = spot->compilation;
	if (compilation)
		return x86_ends_with_call(bytes_up_to(buffer_bytes(&compilation->code),
						      spot->pc - compilation->start));
	if (!spot_is_builtin(spot))
		return false;
	struct map *known = &climb->walker->builtin_returns;
	uint64_t end = spot->site.frame.address.v + 1;
	uint8_t code[WORD];
	if (!map_get(known, end))
		map_put(known, end,
			1 + (elf_read(climb->walker->heap->runtime->library,
				      (struct image_addr){end - sizeof(code)}, code,
				      sizeof(code)) &&
			     x86_ends_with_call(bytes_of(code, sizeof(code)))));
	return map_get(known, end) == 2;
}

/* Only the owner of the frame at the frame pointer, or a stub, can have called. */
static bool holds_return(const struct climb *climb, uint64_t slot, struct callee owner)
{
	struct spot caller;
	uint64_t pc = climb_load(climb, slot);
	if (is_smi(pc) || slot >= climb->fp || !climb_find_spot(climb, pc, false, &caller) ||
	    !follows_call(climb, &caller))
		return false;
	const struct compilation *compilation = caller.compilation;
	return !compilation || !compilation->tier || spot_is_before_frame(&caller) ||
	       owner.is_unknown ||
	       (owner.function &&
		(!compilation->function || compilation->function == owner.function));
}

/* Code without a frame has pushed only what it needs, so the first return address is its own. */
uint64_t frameless_search_return(const struct climb *climb, struct callee owner)
{
	uint64_t end = MIN(climb->fp, climb->sp + (uint64_t)MOST_WORDS_PUSHED * WORD);
	for (uint64_t slot = climb->sp; slot < end; slot += WORD)
		if (holds_return(climb, slot, owner))
			return slot;
	return 0;
}

struct builtin_window {
	uint64_t start;
	uint8_t bytes[2 * BUILTIN_WINDOW];
};

static struct bytes fetch_builtin(void *context, uint64_t address)
{
	const struct builtin_window *window = context;
	return bytes_after(bytes_of(window->bytes, sizeof(window->bytes)), address - window->start);
}

uint64_t frameless_builtin_return(const struct climb *climb)
{
	struct map *known = &climb->walker->return_slots;
	uint64_t pc = climb->at.site.frame.address.v;
	if (!map_get(known, pc)) {
		struct builtin_window window = {pc - BUILTIN_WINDOW};
		elf_read(climb->walker->heap->runtime->library, (struct image_addr){window.start},
			 window.bytes, sizeof(window.bytes));
		struct frame_shape shape = lookahead_frame(
			&(struct generated_code){&window, window.start, pc + BUILTIN_WINDOW,
						 fetch_builtin},
			pc);
		bool is_frameless = shape.return_address.base == PLACE_FROM_SP &&
				    shape.return_address.offset >= 0 &&
				    !shape.saved_frame_pointer.base;
		map_put(known, pc, is_frameless ? shape.return_address.offset + 2 : 1);
	}
	uint64_t slot = climb->sp + map_get(known, pc) - 2;
	return map_get(known, pc) > 1 && holds_return(climb, slot, (struct callee){0}) ? slot : 0;
}

/* So that a function that calls itself is not taken for its caller. */
bool spot_is_outside_frame(const struct spot *spot)
{
	struct bytes code = buffer_bytes(&spot->compilation->code);
	size_t offset = spot->pc - spot->compilation->start;
	const uint8_t *prologue = memmem(code.data, MIN(code.size, (size_t)LONGEST_PROLOGUE),
					 PROLOGUE, strlen(PROLOGUE));
	if (!spot->compilation->is_baseline && prologue && code.data + offset <= prologue + 1)
		return true;
	size_t from = offset - MIN(offset, (size_t)LONGEST_EPILOGUE);
	const uint8_t *epilogue =
		memmem(code.data + from, offset - from, EPILOGUE, strlen(EPILOGUE));
	return epilogue && !memchr(epilogue, 0xc3, code.data + offset - epilogue);
}
