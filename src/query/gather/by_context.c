#include "query/gather/by_context.h"

#include "base/parallel.h"
#include "query/gather/sample_runs.h"
#include "query/stack_traits.h"

enum {
	SAMPLES_PER_SLICE = 1 << 17,
	RUNS_AHEAD = 4,
};

struct stack_sum {
	uint32_t rank; /* the stack's, at hand */
	uint32_t samples;
	uint64_t value;
};

struct worker {
	struct stack_sum *sums;	  /* by stack */
	uint32_t *bucket_numbers; /* by stack: an index + 1, in the current context */
	id_list unsettled;
	VECTOR(struct bucket) buckets;
	struct arena values;
	uint32_t slice_end;
	char gap_to_next[GAP_BETWEEN_WORKERS];
};

struct gathering {
	struct scan *scan;
	struct sample_runs runs;
	id_list slice_starts; /* among the contexts, and then their end */
	struct worker workers[MOST_WORKERS];
};

bool scan_is_by_context(const struct scan *scan)
{
	return (scan->needs.thread || scan->needs.cpu) && !scan->needs.tasks &&
	       !scan->selection->query->pins.count;
}

static void cut_into_slices(struct gathering *gathering)
{
	uint64_t samples = SAMPLES_PER_SLICE;
	for (uint32_t context = 0; context < gathering->runs.contexts.count; context++) {
		if (samples >= SAMPLES_PER_SLICE) {
			vector_push(&gathering->slice_starts, context);
			samples = 0;
		}
		samples += gathering->runs.contexts.items[context].samples;
	}
	vector_push(&gathering->slice_starts, gathering->runs.contexts.count);
}

static inline void add_up_sample(struct scan *scan, struct worker *worker, stack_id stack,
				 uint32_t trait)
{
	if (!stack_filter_admits(&scan->stacks, stack))
		return;
	stack = scan_stand_in(scan, stack);
	struct stack_sum *sum = &worker->sums[stack];
	/* Whether a stack is new is a toss-up, so there is no branch on it. */
	worker->unsettled.items[worker->unsettled.count] = stack;
	worker->unsettled.count += !sum->samples++;
	sum->value += scan->profile->events.traits.items[trait].value;
}

static void add_up_run(struct scan *scan, struct worker *worker, struct run run)
{
	if (run.strays)
		for (uint32_t i = 0; i < run.count; i++)
			add_up_sample(scan, worker, run.strays[i].stack, run.strays[i].trait);
	else
		for (uint32_t i = 0; i < run.count; i++)
			add_up_sample(scan, worker, run.first[i].stack, run.first[i].trait);
}

static uint64_t rank_of_stack(const void *sums, stack_id stack)
{
	return ((const struct stack_sum *)sums)[stack].rank;
}

static void settle(const struct profile *profile, struct worker *worker, uint32_t context,
		   uint32_t metric)
{
	ids_order_by(&worker->unsettled, rank_of_stack, worker->sums);
	vector_each(stack, &worker->unsettled) {
		struct stack_sum *sum = &worker->sums[*stack];
		uint32_t *number = &worker->bucket_numbers[*stack];
		if (!*number) {
			vector_push(&worker->buckets,
				    bucket_made(profile, &worker->values, context, *stack));
			*number = worker->buckets.count;
		}
		bucket_add_samples(profile, &worker->buckets.items[*number - 1], metric,
				   sum->samples, sum->value);
		*sum = (struct stack_sum){sum->rank};
	}
	worker->unsettled.count = 0;
}

static void add_up_context(struct gathering *gathering, struct worker *worker, uint32_t context)
{
	__auto_type runs = &gathering->runs.contexts.items[context].runs;
	size_t first_bucket = worker->buckets.count;
	vector_each(run, runs) {
		if (vector_last(runs) - run >= RUNS_AHEAD)
			__builtin_prefetch(run[RUNS_AHEAD].first);
		add_up_run(gathering->scan, worker, *run);
		if (run == vector_last(runs) || run[1].metric != run->metric)
			settle(gathering->scan->profile, worker, context, run->metric);
	}
	for (size_t i = first_bucket; i < worker->buckets.count; i++)
		worker->bucket_numbers[worker->buckets.items[i].stack] = 0;
}

static void worker_init(struct worker *worker, const struct profile *profile)
{
	worker->sums = must_calloc(profile->stacks.count, sizeof(*worker->sums));
	for (stack_id stack = 0; stack < profile->stacks.count; stack++)
		worker->sums[stack].rank = profile->stacks.items[stack].rank;
	worker->bucket_numbers = must_calloc(profile->stacks.count, sizeof(uint32_t));
	vector_reserve(&worker->unsettled, profile->stacks.count + 1);
}

static void add_up_slice(void *context, size_t number, size_t slice)
{
	struct gathering *gathering = context;
	struct worker *worker = &gathering->workers[number];
	if (!worker->sums)
		worker_init(worker, gathering->scan->profile);
	worker->buckets.count = 0;
	const uint32_t *starts = &gathering->slice_starts.items[slice];
	for (uint32_t index = starts[0]; index < starts[1]; index++)
		add_up_context(gathering, worker, index);
	worker->slice_end = starts[1];
}

static void hand_in_slice(void *context, size_t number)
{
	struct gathering *gathering = context;
	struct selection *selection = gathering->scan->selection;
	vector_each(bucket, &gathering->workers[number].buckets)
		vector_push(&selection->buckets, *bucket);
	selection->ordered_by_context = selection->buckets.count;
	sample_runs_release_before(&gathering->runs, gathering->workers[number].slice_end);
}

void scan_samples_by_context(struct scan *scan)
{
	struct gathering gathering = {scan};
	sample_runs_find(&gathering.runs, scan);
	cut_into_slices(&gathering);
	stack_cpu_uses_learn(scan->profile);
	parallel_in_turn(gathering.slice_starts.count - 1, add_up_slice, hand_in_slice, &gathering);
	array_each(worker, gathering.workers) {
		arena_absorb(&scan->selection->arena, &worker->values);
		free(worker->sums);
		free(worker->bucket_numbers);
		vector_free(&worker->unsettled);
		vector_free(&worker->buckets);
	}
	sample_runs_deinit(&gathering.runs);
	vector_free(&gathering.slice_starts);
}
