/* What the agent keeps for each thread. A thread that takes a dead one's place takes that over. */
#pragma once

#include "agent/link.h"

struct task_state {
	struct name *innermost; /* with those around it */
	uint32_t depth;
	uint32_t unnamed; /* how many more are open */
	bool is_told[DEEPEST_TASK];
	uintptr_t awaited;
	uint64_t awaiting_since;
};

/* A call that has not returned. */
struct call_frame {
	uintptr_t slot; /* where its return address is */
	uint32_t node, function;
};

struct call_state {
	struct call_frame *frames; /* the first stands for the thread */
	struct call_node *clock;   /* NULL until it has nodes under this link */
	uint32_t depth, next_node, end_of_nodes;
	bool lacks_stubs; /* for the time of an exception */
	bool are_ours;	  /* the agent is calling the program's code */
};

struct stack_state {
	struct stack_memory *memory;
	bool has_told;
};

struct heap_state {
	uint64_t bytes_to_sample, random;
};

/* CUDA's runtime calls its driver, and both tell of it. */
struct cuda_state {
	uint32_t last_issued;
	bool is_in_timed_call;
};

struct agent_thread {
	uintptr_t pointer;
	struct agent_thread *next;
	const volatile uint32_t *tid_word; /* the C library's own, which tells when it is another */
	uint32_t tid, link_id;
	uintptr_t busy_at; /* the stack pointer at which it entered a hook or probe; else 0 */
	uint32_t task;	   /* the id of the innermost */
	struct call_state calls;
	struct stack_state stacks;
	struct heap_state heap;
	struct cuda_state cuda;
	struct task_state tasks;
};

enum {
	THREAD_BUCKET_BITS = 12
};

OURS struct agent_thread *thread_buckets[1 << THREAD_BUCKET_BITS];

static inline size_t bucket_of(uint64_t key, unsigned bits)
{
	return key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

struct agent_thread *thread_enrol(uintptr_t pointer, struct agent_thread *thread);

/* It may be NULL, or what an earlier thread has left. */
static inline struct agent_thread *thread_at(uintptr_t pointer)
{
	struct agent_thread *thread =
		SHARED_LOAD(thread_buckets[bucket_of(pointer, THREAD_BUCKET_BITS)]);
	while (thread && UNLIKELY(thread->pointer != pointer))
		thread = thread->next;
	return thread;
}

/* NULL if there is nobody to tell anything. */
static inline struct agent_thread *thread_current(void)
{
	uintptr_t pointer = thread_pointer();
	struct agent_thread *thread = thread_at(pointer);
	if (UNLIKELY(!thread || thread->link_id != agent_link.id ||
		     *thread->tid_word != thread->tid))
		return thread_enrol(pointer, thread);
	return UNLIKELY(link_is_closed()) ? NULL : thread;
}

/* A signal handler that jumped out of a hook has left its mark, so only deeper code is inside. */
static inline bool thread_is_busy(const struct agent_thread *thread, uintptr_t stack_pointer)
{
	return stack_pointer < thread->busy_at;
}

#define TELL_WITH(thread, news, rest, ...)                                                    \
	({                                                                                    \
		const uint64_t told_words[] = {__VA_ARGS__};                                  \
		link_tell((struct agent_header){news, ARRAY_SIZE(told_words), (thread)->tid}, \
			  told_words, rest);                                                  \
	})
#define TELL(thread, news, ...) TELL_WITH(thread, news, (struct bytes){0}, __VA_ARGS__)
