#include "query/gather/samples.h"

/* What has been added up for one stack since its context last changed. */
struct running_sum {
	uint32_t context_after; /* its index + 1; 0 while the sum is settled */
	uint32_t samples;
	uint64_t value;
};

static void settle_sum(struct scan *scan, uint32_t metric, stack_id stack)
{
	struct running_sum *sum = &scan->sums[stack];
	struct bucket *bucket = scan_bucket_at(scan, sum->context_after - 1, stack);
	bucket_add_samples(scan->profile, bucket, metric, sum->samples, sum->value);
	*sum = (struct running_sum){0};
}

static void settle_all_sums(struct scan *scan, uint32_t metric)
{
	vector_each(stack, &scan->unsettled)
		settle_sum(scan, metric, *stack);
	scan->unsettled.count = 0;
}

static inline struct running_sum *sum_for(struct scan *scan, uint32_t metric, stack_id stack,
					  uint32_t context)
{
	struct running_sum *sum = &scan->sums[stack];
	if (__builtin_expect(sum->context_after != context + 1, 0)) {
		if (sum->context_after)
			settle_sum(scan, metric, stack);
		else
			vector_push(&scan->unsettled, stack);
		sum->context_after = context + 1;
		__builtin_prefetch(&scan->profile->stacks.items[stack].rank);
	}
	return sum;
}

/* Returns where the first sample's trait ends. */
static const struct sample *add_run(struct scan *scan, uint32_t metric, struct known_trait trait,
				    struct sample_range samples, uint64_t *count)
{
	const bool is_filtered = scan->stacks.verdicts;
	const uint32_t index = samples.first->trait;
	const struct sample *sample = samples.first;
	uint64_t added = 0;
	for (; sample < samples.end && sample->trait == index; sample++) {
		sample_read_ahead(sample);
		stack_id stack = sample->stack;
		if (is_filtered && !stack_filter_admits(&scan->stacks, stack))
			continue;
		struct running_sum *sum =
			sum_for(scan, metric, scan_stand_in(scan, stack), trait.context);
		sum->samples++;
		sum->value += trait.value;
		added++;
	}
	*count = added;
	return sample;
}

static void add_samples(struct scan *scan, uint32_t metric, thread_id thread,
			struct sample_range samples)
{
	struct thread_share *share = &scan->threads[thread];
	while (samples.first < samples.end) {
		const struct known_trait *trait = scan_trait(scan, thread, samples.first->trait);
		uint64_t count = 0;
		samples.first = trait->context == CONTEXT_REJECTED
					? samples.first + 1
					: add_run(scan, metric, *trait, samples, &count);
		share->is_present |= count > 0;
		share->cpu_time += metric == KNOWN_cpu_time ? count * trait->value : 0;
	}
}

static void add_samples_by_task(struct scan *scan, uint32_t metric, thread_id thread,
				struct sample_range samples)
{
	struct task_stretch stretch = {0};
	for (const struct sample *sample = samples.first; sample < samples.end; sample++) {
		const struct sample_trait *trait =
			&scan->profile->events.traits.items[sample->trait];
		if (sample->time >= stretch.end)
			stretch = stretch_at(&scan->tasks, thread, sample->time);
		uint32_t context = scan_context_index(
			scan, (struct context){trait->part, thread, trait->cpu, trait->subject,
					       .role = trait->role, .task = stretch.task,
					       .frame = stretch.frame});
		if (!stretch.is_chosen || context == CONTEXT_REJECTED ||
		    !stack_filter_admits(&scan->stacks, sample->stack))
			continue;
		struct running_sum *sum =
			sum_for(scan, metric, scan_stand_in(scan, sample->stack), context);
		sum->samples++;
		sum->value += trait->value;
		scan->threads[thread].is_present = true;
		scan->threads[thread].cpu_time += metric == KNOWN_cpu_time ? trait->value : 0;
	}
}

static void add_samples_of_thread(struct scan *scan, uint32_t metric, thread_id thread,
				  uint64_t begin, uint64_t end)
{
	struct sample_range samples = samples_between(scan->profile, metric, thread, begin, end);
	if (samples.first < samples.end && scan_admits_thread(scan, thread))
		(scan->needs.tasks ? add_samples_by_task : add_samples)(scan, metric, thread,
									samples);
}

static void add_samples_between(struct scan *scan, uint32_t metric, uint64_t begin, uint64_t end)
{
	for (thread_id thread = 0; begin < end && thread < scan->profile->threads.count; thread++)
		add_samples_of_thread(scan, metric, thread, begin, end);
}

static bool slices_suffice(const struct scan *scan)
{
	const struct query *query = scan->selection->query;
	for (enum query_key key = 0; key < KEY_COUNT; key++)
		if ((key_is_of_thread(key) || key == KEY_cpu) && query_uses(query, key))
			return false;
	return scan->profile->slices && !scan->needs.thread && !scan->needs.tasks &&
	       !(query->counts_threads && (query->filters.count || query->focus));
}

static void add_slice(struct scan *scan, const struct slice *slice)
{
	vector_each(sum, &slice->sums) {
		uint32_t context = scan_trait(scan, 0, sum->trait)->context;
		if (context == CONTEXT_REJECTED || !stack_filter_admits(&scan->stacks, sum->stack))
			continue;
		struct running_sum *running =
			sum_for(scan, KNOWN_cpu_time, scan_stand_in(scan, sum->stack), context);
		running->samples += sum->samples;
		running->value += sum->value;
	}
	for (thread_id thread = 0; thread < scan->profile->threads.count; thread++) {
		scan->threads[thread].is_present |= slice->threads[thread].is_present;
		scan->threads[thread].cpu_time += slice->threads[thread].cpu_time;
	}
}

static void add_samples_of_metric(struct scan *scan, uint32_t metric)
{
	const struct profile *profile = scan->profile;
	uint64_t done = scan->begin;
	bool uses_slices = metric == KNOWN_cpu_time && slices_suffice(scan);
	for (size_t i = 0; uses_slices && i < SLICE_COUNT; i++) {
		const struct slice *slice = &profile->slices[i];
		if (slice->begin < done || slice->end > scan->end)
			continue;
		add_samples_between(scan, metric, done, slice->begin);
		add_slice(scan, slice);
		done = slice->end;
	}
	add_samples_between(scan, metric, done, scan->end);
	settle_all_sums(scan, metric);
}

void scan_samples(struct scan *scan)
{
	const struct profile *profile = scan->profile;
	scan->sums = ARENA_NEW(&scan->arena, struct running_sum, profile->stacks.count);
	for (uint32_t metric = 0; metric < profile->metrics.named_count; metric++)
		add_samples_of_metric(scan, metric);
}
