#include "query/gather/by_context.h"

#include "base/parallel.h"
#include "query/stack_traits.h"

enum {
	SAMPLES_PER_SLICE = 1 << 17,
	RUNS_AHEAD = 16,
};

/* Samples of one thread, in a row, that have one context. */
struct run {
	const struct sample *first;
	uint32_t count, metric;
};

struct context_runs {
	VECTOR(struct run) runs; /* a metric at a time */
	uint64_t samples;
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
	char gap_to_next[GAP_BETWEEN_WORKERS];
};

struct gathering {
	struct scan *scan;
	VECTOR(struct context_runs) contexts;
	id_list slice_starts; /* among the contexts, and then their end */
	struct worker workers[MOST_WORKERS];
};

bool scan_is_by_context(const struct scan *scan)
{
	return (scan->needs.thread || scan->needs.cpu) && !scan->needs.tasks &&
	       !scan->selection->query->pins.count;
}

static void add_run(struct gathering *gathering, uint32_t context, struct run run)
{
	vector_extend_to(&gathering->contexts, context + 1);
	vector_push(&gathering->contexts.items[context].runs, run);
	gathering->contexts.items[context].samples += run.count;
}

/* It also has each stack judged, which the workers could not do at once. */
static void cut_into_runs(struct gathering *gathering, uint32_t metric, thread_id thread,
			  struct sample_range samples)
{
	struct scan *scan = gathering->scan;
	while (samples.first < samples.end) {
		const struct sample *sample = samples.first;
		uint32_t context = scan_trait(scan, thread, sample->trait)->context;
		uint64_t admitted = 0, value = 0;
		for (const struct known_trait *trait;
		     sample < samples.end &&
		     (trait = scan_trait(scan, thread, sample->trait))->context == context;) {
			uint64_t count = 0;
			for (uint32_t index = sample->trait;
			     sample < samples.end && sample->trait == index; sample++)
				count += stack_filter_admits(&scan->stacks, sample->stack);
			admitted += count;
			value += count * trait->value;
		}
		if (admitted && context != CONTEXT_REJECTED) {
			add_run(gathering, context,
				(struct run){samples.first, sample - samples.first, metric});
			scan->threads[thread].is_present = true;
			scan->threads[thread].cpu_time += metric == KNOWN_cpu_time ? value : 0;
		}
		samples.first = sample;
	}
}

static void find_runs(struct gathering *gathering)
{
	const struct scan *scan = gathering->scan;
	const struct profile *profile = scan->profile;
	for (uint32_t metric = 0; metric < profile->metrics.named_count; metric++) {
		for (thread_id thread = 0; thread < profile->threads.count; thread++) {
			struct sample_range samples =
				samples_between(profile, metric, thread, scan->begin, scan->end);
			if (samples.first < samples.end && scan_admits_thread(scan, thread))
				cut_into_runs(gathering, metric, thread, samples);
		}
	}
}

static void cut_into_slices(struct gathering *gathering)
{
	uint64_t samples = SAMPLES_PER_SLICE;
	for (uint32_t context = 0; context < gathering->contexts.count; context++) {
		if (samples >= SAMPLES_PER_SLICE) {
			vector_push(&gathering->slice_starts, context);
			samples = 0;
		}
		samples += gathering->contexts.items[context].samples;
	}
	vector_push(&gathering->slice_starts, gathering->contexts.count);
}

static void add_up_run(struct scan *scan, struct worker *worker, struct run run)
{
	const struct sample_trait *traits = scan->profile->events.traits.items;
	for (const struct sample *sample = run.first; sample < run.first + run.count; sample++) {
		if (!stack_filter_admits(&scan->stacks, sample->stack))
			continue;
		stack_id stack = scan_stand_in(scan, sample->stack);
		struct stack_sum *sum = &worker->sums[stack];
		/* Whether a stack is new is a toss-up, so there is no branch on it. */
		worker->unsettled.items[worker->unsettled.count] = stack;
		worker->unsettled.count += !sum->samples++;
		sum->value += traits[sample->trait].value;
	}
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
	__auto_type runs = &gathering->contexts.items[context].runs;
	size_t first_bucket = worker->buckets.count;
	vector_each(run, runs) {
		if (vector_last(runs) - run >= RUNS_AHEAD)
			__builtin_prefetch(run[RUNS_AHEAD].first);
		add_up_run(gathering->scan, worker, *run);
		if (run == vector_last(runs) || run[1].metric != run->metric)
			settle(gathering->scan->profile, worker, context, run->metric);
	}
	vector_free(runs);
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
}

static void hand_in_slice(void *context, size_t number)
{
	struct gathering *gathering = context;
	struct selection *selection = gathering->scan->selection;
	vector_each(bucket, &gathering->workers[number].buckets)
		vector_push(&selection->buckets, *bucket);
	selection->ordered_by_context = selection->buckets.count;
}

void scan_samples_by_context(struct scan *scan)
{
	struct gathering gathering = {scan};
	find_runs(&gathering);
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
	vector_free(&gathering.contexts);
	vector_free(&gathering.slice_starts);
}
