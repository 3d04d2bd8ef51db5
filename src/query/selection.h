/* The events that a query lets through, added up by stack and context. All views start from one. */
#pragma once

#include "base/inline.h"
#include "query/function_set.h"
#include "query/keys.h"
#include "query/path.h"
#include "query/slices.h"

/* Several may be of one stack and context. */
struct bucket {
	stack_id stack;
	uint32_t context; /* an index; its thread is 0 unless the query tells threads apart */
	uint64_t samples;
	uint64_t *values; /* by metric */
};

struct selection {
	const struct profile *profile;
	const struct query *query;
	VECTOR(struct context) contexts;
	VECTOR(struct bucket) buckets; /* in the order of the tree of stacks */
	size_t ordered_by_context;     /* so many come first, a context at a time */
	uint64_t *totals;	       /* by metric */
	struct thread_share *threads;  /* by id; NULL unless the query counts threads */
	uint32_t metric;	       /* the index of the one that leads */
	uint64_t samples, truncated_samples;
	uint64_t estimated_wait_time; /* whose stacks are those of similar waits */
	struct bytes recipe; /* all of the query that bears on the above; empty until it is whole */
	struct arena arena;
};

/* Borrows both. The views of a page ask alike in turn, so the profile keeps the last one. */
MUST_CHECK struct error *selection_init(struct selection *selection, const struct profile *profile,
					const struct query *query);
void selection_deinit(struct selection *selection);

/* Whether it means anything here. Those of tasks do only in a table of tasks or frames. */
bool selection_has_metric(const struct selection *selection, uint32_t metric);

#define selection_each_metric(index, selection)                                              \
	for (uint32_t index = 0; index < (selection)->profile->metrics.named_count; index++) \
		if (selection_has_metric(selection, index))

/* From the start of the run. */
static inline uint64_t selection_begin(const struct selection *selection)
{
	return MAX(selection->query->begin, selection->profile->kept_from);
}

static inline uint64_t selection_begin_instant(const struct selection *selection)
{
	return selection->profile->start_time + selection_begin(selection);
}

static inline uint64_t selection_end_instant(const struct selection *selection)
{
	const struct query *query = selection->query;
	return query->end ? selection->profile->start_time + query->end : UINT64_MAX;
}

/* How much of the time between two instants is in its range. */
static inline uint64_t selection_overlap(const struct selection *selection, uint64_t start,
					 uint64_t end)
{
	start = MAX(start, selection_begin_instant(selection));
	end = MIN(end, selection_end_instant(selection));
	return end > start ? end - start : 0;
}

static inline uint64_t selection_elapsed_time(const struct selection *selection)
{
	uint64_t whole = selection->profile->end_time - selection->profile->start_time;
	uint64_t end = MIN(selection->query->end ?: whole, whole);
	return end - MIN(selection_begin(selection), end);
}

/* Whether its total can be held against what the kernel accounted to the program. */
static inline bool selection_is_accountable(const struct selection *selection)
{
	return !query_is_filtered(selection->query) && !selection->profile->kept_from &&
	       profile_fact(selection->profile, FACT_accounted_cpu_time);
}

static inline enum column_type metric_column_type(const struct metric *metric)
{
	return strcmp(metric->unit, UNIT_NANOSECONDS) == 0 ? COLUMN_TIME : COLUMN_COUNT;
}

/* What the bucket adds to the leading metric. */
static inline uint64_t bucket_lead(const struct selection *selection, const struct bucket *bucket)
{
	return bucket->values[selection->metric];
}

/* For a loop over many. GCC would drop a call that only prefetches. */
static ALWAYS_INLINE void bucket_read_ahead(const struct selection *selection,
					    const struct bucket *bucket)
{
	__builtin_prefetch(bucket->values);
	__builtin_prefetch(&selection->profile->stacks.items[bucket->stack]);
}

static inline void selection_path(const struct selection *selection, const struct bucket *bucket,
				  step_list *path)
{
	path_of_stack(selection->profile, selection->query, bucket->stack, path);
}

/* The same, with recursion folded if the query asks for that. */
static inline void selection_folded_path(const struct selection *selection,
					 const struct bucket *bucket, step_list *path)
{
	selection_path(selection, bucket, path);
	if (selection->query->folds_recursion)
		path_fold_recursion(selection->profile, path);
}

static inline uint32_t selection_leaf(const struct selection *selection,
				      const struct bucket *bucket, step_list *scratch)
{
	return leaf_of_stack(selection->profile->recent_path, selection->profile, selection->query,
			     bucket->stack, scratch);
}

/* The functions that the query names, or else the one with the most self time. */
MUST_CHECK struct error *selection_functions(const struct selection *selection, struct arena *arena,
					     struct function_set *set);
