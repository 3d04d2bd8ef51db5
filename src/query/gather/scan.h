/* One pass over a profile's events for one query: which bucket each goes to, if any. */
#pragma once

#include "query/selection.h"
#include "query/stack_filter.h"
#include "query/task_choice.h"

/* In place of the index of a context that the query does not let through. */
#define CONTEXT_REJECTED UINT32_MAX

/* What buckets must tell apart. */
struct needs {
	bool cpu, waker, thread, process, stack, tasks;
	bool cpu_to_filter; /* buckets need not tell these apart */
	bool counts_tasks, counts_frames;
};

/* The index + 1 of each stack's bucket in one context. The array takes over before the map outgrows
 * it. */
struct bucket_numbers {
	struct map of_few;
	uint32_t *of_all;
};

struct known_trait {
	uint32_t thread_after; /* the id + 1 of the thread for which `context` holds */
	uint32_t context;
	uint64_t value;
};

struct scan {
	struct selection *selection;
	const struct profile *profile;
	uint64_t begin, end; /* on the profile's clock */
	struct needs needs;
	thread_id *thread_by_process; /* NULL unless processes are told apart */
	struct stack_filter stacks;
	struct task_choice tasks;
	stack_id *stand_ins;			   /* by stack; NULL if stacks are told apart */
	VECTOR(struct bucket_numbers) of_contexts; /* apart, so that each stays in cache */
	struct bucket_numbers of_unpinned;
	struct interner contexts, merged_contexts;
	VECTOR(uint32_t) context_indexes; /* by the id in `contexts`, less 1 */
	struct recent_context *recent;	  /* by a hash */
	struct thread_share *threads;	  /* by id */
	struct running_sum *sums;	  /* by stack; these three are only for samples */
	id_list unsettled;
	struct known_trait *traits;
	struct arena arena;
};

MUST_CHECK struct error *scan_init(struct scan *scan, struct selection *selection,
				   struct needs needs);
void scan_deinit(struct scan *scan);

/* An index in the selection's contexts, CONTEXT_OF_UNPINNED or CONTEXT_REJECTED. */
uint32_t scan_context_index(struct scan *scan, struct context context);
/* For a context and a stand-in that are let through. It is valid until the next is asked for. */
struct bucket *scan_bucket_at(struct scan *scan, uint32_t context, stack_id stack);
/* NULL if the query does not let it through. */
struct bucket *scan_bucket_of(struct scan *scan, struct context context, stack_id stack);
/* CPU time also goes to the metrics that follow from it. */
void bucket_add_amount(const struct profile *profile, struct bucket *bucket, uint32_t metric,
		       uint64_t value);
void bucket_add_samples(const struct profile *profile, struct bucket *bucket, uint32_t metric,
			uint64_t count, uint64_t value);
/* With no amounts. */
struct bucket bucket_made(const struct profile *profile, struct arena *arena, uint32_t context,
			  stack_id stack);
/* Whether any of its events can be let through. */
bool scan_admits_thread(const struct scan *scan, thread_id thread);
struct known_trait scan_learn_trait(struct scan *scan, thread_id thread, uint32_t index);

static inline const struct known_trait *scan_trait(struct scan *scan, thread_id thread,
						   uint32_t index)
{
	if (scan->traits[index].thread_after != thread + 1)
		scan->traits[index] = scan_learn_trait(scan, thread, index);
	return &scan->traits[index];
}

static inline stack_id scan_stand_in(const struct scan *scan, stack_id stack)
{
	return scan->stand_ins ? scan->stand_ins[stack] : stack;
}
