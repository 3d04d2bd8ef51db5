/*
 * Where a thread's live stack ends, so that no more than that is copied. The BPF program and the
 * tracer both compile this, each with its own way to read the target. A wrong answer costs time or
 * truncates a stack; it cannot make one wrong.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/inline.h"
#include "engines/platform/layout.h"

static ALWAYS_INLINE bool read_target(uint32_t tid, uint64_t address, void *out, uint32_t size);

struct stack_clues {
	uint32_t tid;
	bool is_first_thread;
	uint64_t main_stack_end, thread_pointer;
	uint64_t go_register;
};

/* `end` is 0 where it is not known. */
struct stack_span {
	uint64_t start, end;
};

enum {
	/* The kernel maps nothing this close below the main stack. */
	MAIN_STACK_GAP = 128 << 20,
	/* The kernel's record of where it ends is the first stack pointer, which `_start` moves. */
	MAIN_STACK_SLACK = 128,
	LARGEST_THREAD_STACK = 1 << 30,
	/* Go's idea of where a system stack ends leaves out its first frames. */
	GO_STACK_SLACK = 1024,
	/* Where a Go thread's record may hold its current goroutine, in words. */
	GO_CURRENT_FIRST = 20,
	GO_CURRENT_END = 28,
};

/* The start of Go's runtime.g, which has been the same since 1.17. */
struct goroutine {
	uint64_t stack_low, stack_high, guards[2], panic, defer, thread, saved_sp;
};

static ALWAYS_INLINE uint64_t read_word(uint32_t tid, uint64_t address)
{
	uint64_t word = 0;
	return read_target(tid, address, &word, sizeof(word)) ? word : 0;
}

static ALWAYS_INLINE bool goroutine_holds(const struct goroutine *g, uint64_t sp)
{
	return g->stack_low <= sp && sp < g->stack_high &&
	       g->stack_high - g->stack_low <= LARGEST_THREAD_STACK;
}

/* On a thread's system stack, the runtime works for the goroutine that it has set aside. */
static ALWAYS_INLINE struct stack_span find_suspended_goroutine(uint32_t tid, uint64_t thread)
{
	struct goroutine g;
	for (uint64_t word = GO_CURRENT_FIRST; word < GO_CURRENT_END; word++) {
		uint64_t address = read_word(tid, thread + word * sizeof(uint64_t));
		if (address && read_target(tid, address, &g, sizeof(g)) && g.thread == thread &&
		    goroutine_holds(&g, g.saved_sp))
			return (struct stack_span){g.saved_sp, g.stack_high};
	}
	return (struct stack_span){0};
}

static ALWAYS_INLINE uint64_t end_of_go_stack(uint32_t tid, uint64_t address, uint64_t sp,
					      struct stack_span *suspended)
{
	struct goroutine g;
	if (address < 4096 || address % sizeof(uint64_t) ||
	    !read_target(tid, address, &g, sizeof(g)) || !goroutine_holds(&g, sp))
		return 0;
	uint64_t system = read_word(tid, g.thread);
	if (read_word(tid, system + __builtin_offsetof(struct goroutine, thread)) != g.thread)
		return 0;
	if (address != system)
		return g.stack_high;
	*suspended = find_suspended_goroutine(tid, g.thread);
	return g.stack_high + GO_STACK_SLACK;
}

static ALWAYS_INLINE bool is_on_main_stack(const struct stack_clues *clues, uint64_t sp)
{
	return clues->main_stack_end - sp < MAIN_STACK_GAP;
}

/* glibc and musl put a thread's own data, which the thread pointer marks, above its stack. */
static ALWAYS_INLINE uint64_t end_of_native_stack(const struct stack_clues *clues, uint64_t sp)
{
	if (is_on_main_stack(clues, sp))
		return clues->main_stack_end;
	return !clues->is_first_thread && clues->thread_pointer - sp < LARGEST_THREAD_STACK
		       ? clues->thread_pointer
		       : 0;
}

static ALWAYS_INLINE uint64_t end_of_stack(const struct stack_clues *clues, uint64_t sp,
					   struct stack_span *suspended)
{
	uint32_t tid = clues->tid;
	/* C code that Go has called uses the register for itself. */
	uint64_t end =
		end_of_go_stack(tid, read_word(tid, clues->thread_pointer - sizeof(uint64_t)), sp,
				suspended)
			?: end_of_go_stack(tid, clues->go_register, sp, suspended);
	return end && !is_on_main_stack(clues, sp) ? end : end_of_native_stack(clues, sp);
}

/* A stack of unknown extent, such as a coroutine's, is mostly followed by other memory. */
static ALWAYS_INLINE uint64_t size_to_copy(struct stack_span span, uint64_t limit)
{
	uint64_t size = span.end ? span.end - span.start : limit / 4;
	return size < limit ? size : limit;
}

/* The start of the ucontext that the kernel leaves for a signal handler. It is 16-byte aligned. */
struct signal_context {
	uint64_t flags, link, stack_start, stack_flags, stack_size;
};

/* Whether it tells of an alternate stack that holds `sp`. */
static ALWAYS_INLINE bool signal_context_may_hold(const struct signal_context *context, uint64_t sp)
{
	return context->flags - LEAST_SIGNAL_CONTEXT_FLAGS < 7 && !context->link &&
	       context->stack_size <= LARGEST_THREAD_STACK &&
	       sp - context->stack_start < context->stack_size;
}

/* The sp that it has saved, if this is where a handler came onto that stack; else 0. */
static ALWAYS_INLINE uint64_t signal_sp_if_elsewhere(const struct signal_context *context,
						     uint64_t saved_sp)
{
	return saved_sp - context->stack_start >= context->stack_size ? saved_sp : 0;
}

/* A sample that copies more than this is one of several, so the copying stays within a budget. */
static ALWAYS_INLINE uint64_t thinning_for(uint64_t size, uint64_t interval)
{
	uint64_t budget = interval / 8 > 32768 ? interval / 8 : 32768;
	return size / budget + 1;
}
