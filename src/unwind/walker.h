/*
 * unwind/ turns registers and stack bytes into frames.
 *
 * The walker is a pure function: it does no I/O, allocates nothing and knows no names. All that it
 * learns about code comes through a code map, which is also where a managed runtime takes over for
 * the frames of its own code. Tables (table.h) supply the rules of ELF files, and belong to one
 * thread.
 */
#pragma once

#include "model/records.h"
#include "unwind/frame_state.h"
#include "unwind/rule.h"

#define WALK_FAILURES(X)                                         \
	X(WALK_PAST_COPY, "stack deeper than the copy")          \
	X(WALK_STACK_UNREADABLE, "stack not in memory")          \
	X(WALK_OTHER_STACK, "signal on an alternate stack")      \
	X(WALK_NO_RULE, "no unwind table")                       \
	X(WALK_BAD_FRAME, "bad return address")                  \
	X(WALK_STACK_SWITCH, "the runtime switched stacks")      \
	X(WALK_UNSEEN, "ran between samples")                    \
	X(WALK_UNSEEN_WAIT, "wait was not sampled")              \
	X(WALK_UNSEEN_CALL, "call was not sampled")              \
	X(WALK_UNSEEN_KERNEL, "the kernel was not sampled")      \
	X(WALK_NO_FRAME_POINTER, "frame pointer not known")      \
	X(WALK_KERNEL_LIMIT, "kernel stack too deep")            \
	X(WALK_CODE_GONE, "generated code was gone")             \
	X(WALK_FRAME_IN_FLUX, "the runtime was changing frames") \
	X(WALK_SCRIPT_UNREAD, "script frames were not read")     \
	X(WALK_SCRIPT_TOO_DEEP, "script stack too deep")         \
	X(WALK_IN_PROBE, "signal inside a probe")                \
	X(WALK_TOO_DEEP, "stack too deep")                       \
	X(WALK_PAST_PATHS, "too many call paths")                \
	X(WALK_NOT_RECORDED, "no stack was recorded")            \
	X(WALK_FRAME_POINTERS_END, "frame pointers end")         \
	X(WALK_FRAMES_ON_HEAP, "virtual thread, callers on the heap")

enum walk_end {
	WALK_AT_ROOT,
#define X(end, reason) end,
	WALK_FAILURES(X)
#undef X
	WALK_END_COUNT
};

static inline const char *walk_end_reason(enum walk_end end)
{
	static const char *const reasons[WALK_END_COUNT] = {
#define X(end, reason) [end] = (reason),
		WALK_FAILURES(X)
#undef X
	};
	return reasons[end];
}

struct code_site {
	struct frame frame;
	const struct unwind_rule *rule; /* NULL if none is known */
	bool is_managed;		/* then it has no rule */
	bool is_checked; /* at a return address, it has a rule only if a call precedes */
};

struct walk {
	struct frame *frames; /* the caller's array; innermost first */
	size_t capacity;
	size_t depth;
	enum walk_end end;
	bool guessed;		  /* some step rested on a frame pointer or another assumption */
	struct run_addr missing;  /* with WALK_STACK_UNREADABLE, the word that was wanted */
	uint64_t *stack_pointers; /* of the native frames, beside them; may be NULL */
};

struct code_map {
	void *context;
	/*
	 * Describes the code at `pc`, and says whether there is any. `is_exact` is set where the
	 * thread was stopped at `pc`, rather than being in the midst of a call there.
	 */
	bool (*locate)(void *context, const struct frame_state *state, struct run_addr pc,
		       bool is_exact, struct code_site *site);
	/* Asked of every step that no table vouches for: could `caller` really have called
	 * `callee`? */
	bool (*confirm_call)(void *context, const struct code_site *caller,
			     const struct code_site *callee);
	/* For a thread whose frame pointer cannot be read. May be NULL. */
	bool (*measure_frame)(void *context, const struct code_site *site, struct frame_size *size);
	/*
	 * Adds the frames of a runtime's code, and leaves `state` at their native caller; or else
	 * sets the walk's `end` and returns false.
	 */
	bool (*walk_managed)(void *context, struct frame_state *state, bool is_exact,
			     struct walk *walk);
};

/* Every frame but a signal's takes up a return address, so this many always suffice. */
static inline size_t walk_capacity_for(const struct stack_copy *stack)
{
	return (stack->bytes.size + (stack->suspended ? stack->suspended->bytes.size : 0)) /
		       sizeof(uint32_t) +
	       2;
}

/* The one place where a return address becomes an address inside the call before it. */
static inline uint64_t address_of_call(uint64_t pc, bool is_return)
{
	return pc - is_return;
}

void walk_stack(const struct code_map *code, const struct snapshot *snapshot, struct walk *walk);
/* Why the word at `address`, which a frame should have, is not in the copy. */
enum walk_end walk_end_of_missing(const struct stack_copy *stack, uint64_t address);
