#include "query/gather.h"

#include "query/devices/use.h"
#include "query/stack_filter.h"
#include "query/stack_traits.h"
#include "query/task_choice.h"
#include "query/timeline.h"

#define REJECTED UINT32_MAX

enum {
	RECENT_CONTEXTS = 1024
};

/* What has been added up for one stack since its context last changed. */
struct running_sum {
	uint32_t context, samples;
	uint64_t value;
};

struct known_trait {
	uint32_t thread_after; /* the id + 1 of the thread for which `context` holds */
	uint32_t context;
	uint64_t value;
};

struct recent_context {
	struct context context;
	uint32_t index;
	bool is_set;
};

/* What buckets must tell apart. */
struct needs {
	bool cpu, waker, thread, process, stack, tasks;
	bool counts_tasks, counts_frames;
};

bool gather_counts_tasks(const struct query *query)
{
	return (query_groups_by(query, KEY_task) || query_groups_by(query, KEY_frame)) &&
	       query_is_of_contexts(query) && query->ignores_stacks;
}

static struct needs needs_of(const struct query *query)
{
	return (struct needs){query_uses(query, KEY_cpu),
			      query_uses(query, KEY_waker),
			      query->separates_threads || query_groups_by(query, KEY_thread),
			      query_groups_by(query, KEY_process),
			      !query->ignores_stacks,
			      query_is_about_tasks(query),
			      gather_counts_tasks(query) && query_groups_by(query, KEY_task),
			      gather_counts_tasks(query) && !query_groups_by(query, KEY_task)};
}

struct scan {
	struct selection *selection;
	const struct profile *profile;
	uint64_t begin, end; /* on the profile's clock */
	struct needs needs;
	thread_id *thread_by_process; /* NULL unless processes are told apart */
	struct stack_filter stacks;
	struct task_choice tasks;
	stack_id *stand_ins; /* by stack; NULL if stacks are told apart */
	struct map bucket_by_key;
	struct interner contexts, merged_contexts;
	VECTOR(uint32_t) context_indexes; /* by the id in `contexts`, less 1 */
	struct recent_context *recent;	  /* by a hash */
	struct thread_share *threads;	  /* by id */
	struct running_sum *sums;	  /* by stack */
	struct known_trait *traits;
	struct arena arena;
};

static void scan_deinit(struct scan *scan)
{
	stack_filter_deinit(&scan->stacks);
	task_choice_deinit(&scan->tasks);
	map_deinit(&scan->bucket_by_key);
	interner_deinit(&scan->contexts);
	interner_deinit(&scan->merged_contexts);
	vector_free(&scan->context_indexes);
	arena_deinit(&scan->arena);
}

/* Threads run the same stacks, so a bucket for each would multiply the work of every view. */
static uint32_t add_context(struct scan *scan, struct context context)
{
	struct selection *selection = scan->selection;
	if (!filters_admit_context(scan->profile, selection->query, &context))
		return REJECTED;
	if (!pins_admit_context(scan->profile, selection->query, &context))
		return selection->query->omits_unpinned ? REJECTED : CONTEXT_OF_UNPINNED;
	if (!scan->needs.thread && scan->thread_by_process) {
		thread_id *first =
			&scan->thread_by_process[scan->profile->threads.items[context.thread]
							 .process];
		context.thread = *first = *first ?: context.thread;
	} else if (!scan->needs.thread) {
		context.thread = 0;
	}
	bool is_new;
	uint32_t id =
		interner_add(&scan->merged_contexts, bytes_of(&context, sizeof(context)), &is_new);
	if (is_new)
		vector_push(&selection->contexts, context);
	return id - 1;
}

static uint32_t index_of_context(struct scan *scan, struct context context)
{
	context.cpu = scan->needs.cpu ? context.cpu : 0;
	context.waker = scan->needs.waker ? context.waker : 0;
	struct recent_context *recent =
		&scan->recent[hash_integer(pack_pair(context.thread + context.waker,
						     context.subject * 4 + context.state) +
					   context.cpu + (uint64_t)context.task * 97 +
					   context.frame + (uint64_t)context.queue * 389) %
			      RECENT_CONTEXTS];
	if (recent->is_set && memcmp(&context, &recent->context, sizeof(context)) == 0)
		return recent->index;
	bool is_new;
	uint32_t id = interner_add(&scan->contexts, bytes_of(&context, sizeof(context)), &is_new);
	if (is_new)
		vector_push(&scan->context_indexes, add_context(scan, context));
	*recent = (struct recent_context){context, scan->context_indexes.items[id - 1], true};
	return recent->index;
}

/* One stack stands for all that are alike in their use of the CPU, and in being truncated. */
static void choose_stand_ins(struct scan *scan)
{
	const struct profile *profile = scan->profile;
	stack_id firsts[CPU_SPIN + 1][2] = {0};
	scan->stand_ins = ARENA_NEW(&scan->arena, stack_id, profile->stacks.count);
	for (stack_id stack = 1; stack < profile->stacks.count; stack++) {
		stack_id *first = &firsts[stack_cpu_use(profile, stack)]
					 [profile_truncation(profile, stack) != 0];
		scan->stand_ins[stack] = *first = *first ?: stack;
	}
}

static inline stack_id stand_in(const struct scan *scan, stack_id stack)
{
	return scan->stand_ins ? scan->stand_ins[stack] : stack;
}

static struct bucket *bucket_at(struct scan *scan, uint32_t context, stack_id stack)
{
	struct selection *selection = scan->selection;
	uint64_t number = map_get(&scan->bucket_by_key, pack_pair(stack, context));
	if (!number) {
		uint64_t *values =
			ARENA_NEW(&selection->arena, uint64_t, scan->profile->metrics.count);
		vector_push(&selection->buckets, (struct bucket){stack, context, .values = values});
		number = selection->buckets.count;
		map_put(&scan->bucket_by_key, pack_pair(stack, context), number);
	}
	return &selection->buckets.items[number - 1];
}

/* NULL if the query does not let it through. */
static struct bucket *bucket_of(struct scan *scan, struct context context, stack_id stack)
{
	uint32_t index = index_of_context(scan, context);
	if (index == REJECTED || !stack_filter_admits(&scan->stacks, stack))
		return NULL;
	scan->threads[context.thread].is_present = true;
	return bucket_at(scan, index, stand_in(scan, stack));
}

static void add_amount(const struct profile *profile, struct bucket *bucket, uint32_t metric,
		       uint64_t value)
{
	static const enum known_metric by_use[] = {[CPU_EFFECTIVE] = KNOWN_effective_time,
						   [CPU_OVERHEAD] = KNOWN_overhead_time,
						   [CPU_SPIN] = KNOWN_spin_time};
	bucket->values[metric] += value;
	if (metric != KNOWN_cpu_time)
		return;
	bucket->values[by_use[stack_cpu_use(profile, bucket->stack)]] += value;
	if (profile->timeline)
		bucket->values[KNOWN_wall_time] += value;
}

static void settle_sum(struct scan *scan, uint32_t metric, stack_id stack)
{
	struct running_sum *sum = &scan->sums[stack];
	if (!sum->samples)
		return;
	struct bucket *bucket = bucket_at(scan, sum->context, stack);
	uint32_t samples = scan->profile->metrics.items[metric].samples;
	if (samples)
		bucket->values[samples] += sum->samples;
	else if (metric == KNOWN_cpu_time)
		bucket->samples += sum->samples;
	add_amount(scan->profile, bucket, metric, sum->value);
	*sum = (struct running_sum){0};
}

static struct known_trait learn_trait(struct scan *scan, thread_id thread, uint32_t index)
{
	const struct sample_trait *trait = &scan->profile->events.traits.items[index];
	struct context context = {trait->part, thread, trait->cpu, trait->subject,
				  .role = trait->role};
	return (struct known_trait){thread + 1, index_of_context(scan, context), trait->value};
}

static inline const struct known_trait *trait_of(struct scan *scan, thread_id thread,
						 uint32_t index)
{
	if (scan->traits[index].thread_after != thread + 1)
		scan->traits[index] = learn_trait(scan, thread, index);
	return &scan->traits[index];
}

static inline struct running_sum *sum_for(struct scan *scan, uint32_t metric, stack_id stack,
					  uint32_t context)
{
	struct running_sum *sum = &scan->sums[stack];
	if (__builtin_expect(sum->context != context, 0)) {
		settle_sum(scan, metric, stack);
		sum->context = context;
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
			sum_for(scan, metric, stand_in(scan, stack), trait.context);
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
		const struct known_trait *trait = trait_of(scan, thread, samples.first->trait);
		uint64_t count = 0;
		samples.first = trait->context == REJECTED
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
		uint32_t context = index_of_context(
			scan, (struct context){trait->part, thread, trait->cpu, trait->subject,
					       .role = trait->role, .task = stretch.task,
					       .frame = stretch.frame});
		if (!stretch.is_chosen || context == REJECTED ||
		    !stack_filter_admits(&scan->stacks, sample->stack))
			continue;
		struct running_sum *sum =
			sum_for(scan, metric, stand_in(scan, sample->stack), context);
		sum->samples++;
		sum->value += trait->value;
		scan->threads[thread].is_present = true;
		scan->threads[thread].cpu_time += metric == KNOWN_cpu_time ? trait->value : 0;
	}
}

static bool admits_thread(const struct scan *scan, thread_id thread)
{
	const struct query *query = scan->selection->query;
	vector_each(pin, &query->pins)
		if (query->omits_unpinned && key_is_of_thread(pin->key) &&
		    pin->value !=
			    key_value(scan->profile, pin->key, 0,
				      &(struct context){scan->profile->threads.items[thread].part,
							thread}))
			return false;
	return filters_admit_thread(scan->profile, query, thread);
}

static void add_samples_between(struct scan *scan, uint32_t metric, uint64_t begin, uint64_t end)
{
	for (thread_id thread = 0; begin < end && thread < scan->profile->threads.count; thread++) {
		struct sample_range samples =
			samples_between(scan->profile, metric, thread, begin, end);
		if (samples.first < samples.end && (!thread || admits_thread(scan, thread)))
			(scan->needs.tasks ? add_samples_by_task : add_samples)(scan, metric,
										thread, samples);
	}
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
		uint32_t context = trait_of(scan, 0, sum->trait)->context;
		if (context == REJECTED || !stack_filter_admits(&scan->stacks, sum->stack))
			continue;
		struct running_sum *running =
			sum_for(scan, KNOWN_cpu_time, stand_in(scan, sum->stack), context);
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
	for (stack_id stack = 0; stack < profile->stacks.count; stack++)
		settle_sum(scan, metric, stack);
}

/* What is left of some time of a thread, which is cut to the range and at each change of task. */
struct pieces {
	struct context context;
	uint64_t start, end;
	uint64_t length; /* of the current one */
};

static struct pieces pieces_of(const struct scan *scan, struct context context, uint64_t start,
			       uint64_t end)
{
	return (struct pieces){context, MAX(start, scan->begin), MIN(end, scan->end)};
}

static bool next_piece(const struct scan *scan, struct pieces *pieces)
{
	while (pieces->start < pieces->end) {
		struct task_stretch stretch = {UINT64_MAX, pieces->context.task, .is_chosen = true};
		if (scan->needs.tasks && scan->profile->is_sampled)
			stretch = stretch_at(&scan->tasks, pieces->context.thread, pieces->start);
		pieces->length = MIN(stretch.end, pieces->end) - pieces->start;
		pieces->start += pieces->length;
		pieces->context.task = stretch.task;
		pieces->context.frame = stretch.frame;
		if (stretch.is_chosen)
			return true;
	}
	return false;
}

static uint64_t amount_until(const struct event *event, uint64_t instant)
{
	return (uint64_t)((__uint128_t)event->value * (instant - event->time) / event->duration);
}

/* An interval that is partly in the range counts in proportion. */
static void add_intervals(struct scan *scan, const struct track *track)
{
	const uint32_t *nests = scan->profile->tasks.nest_by_subject.items;
	vector_each(event, &track->events) {
		struct context context = {
			track->part,
			event->thread,
			event->cpu,
			nests[event->subject] ? 0 : event->subject,
			.role = role_at(scan->profile, event->thread, event->time, event->stack),
			.task = scan->needs.tasks ? nests[event->subject] : 0};
		for (struct pieces pieces =
			     pieces_of(scan, context, event->time, event->time + event->duration);
		     next_piece(scan, &pieces);) {
			struct bucket *bucket = bucket_of(scan, pieces.context, event->stack);
			if (bucket)
				add_amount(
					scan->profile, bucket, track->metric - 1,
					amount_until(event, pieces.start) -
						amount_until(event, pieces.start - pieces.length));
		}
	}
}

static void add_instances(struct scan *scan, enum instance_kind kind)
{
	uint32_t metric = scan->profile->metrics.first_of_tasks;
	vector_each(instance, &scan->profile->tasks.instances) {
		struct bucket *bucket =
			instance->kind == kind && task_choice_admits(&scan->tasks, instance)
				? bucket_of(scan, context_of_instance(&scan->tasks, instance), 0)
				: NULL;
		if (bucket) {
			bucket->values[metric] += instance->event->duration;
			bucket->values[metric + 1]++;
		}
	}
}

/* An operation belongs to the task in which it was issued. */
static struct bucket *bucket_of_operation(struct scan *scan, const struct operation *operation)
{
	struct pieces issuing = {context_of_operation(scan->profile, operation), operation->queued,
				 operation->queued + 1};
	return next_piece(scan, &issuing) ? bucket_of(scan, issuing.context, operation->stack)
					  : NULL;
}

static void add_operation(struct scan *scan, const struct operation *operation)
{
	uint64_t start = MAX(operation->start, scan->begin), end = MIN(operation->end, scan->end);
	bool starts_here = operation->start >= scan->begin && operation->start < scan->end;
	struct bucket *bucket =
		starts_here || start < end ? bucket_of_operation(scan, operation) : NULL;
	if (!bucket)
		return;
	struct event moved = {operation->start, operation->end - operation->start,
			      operation->bytes};
	const uint64_t amounts[DEVICE_METRIC_COUNT] = {
		[OF_DEVICE_TIME] = end - start,
		[OF_CALLS] = starts_here,
		[OF_TRANSFER_TIME] = operation->is_transfer ? end - start : 0,
		[OF_QUEUE_DELAY] = starts_here ? operation->start - operation->queued : 0,
		[OF_TRANSFERRED_BYTES] =
			moved.duration ? amount_until(&moved, end) - amount_until(&moved, start)
			: operation->is_untimed ? 0
						: moved.value,
	};
	for (enum device_metric metric = 0; metric < DEVICE_METRIC_COUNT; metric++)
		if (scan->profile->metrics.of_devices[metric])
			bucket->values[scan->profile->metrics.of_devices[metric]] +=
				amounts[metric];
}

static void add_device_wait(struct scan *scan, thread_id thread, const struct device_wait *wait)
{
	struct context context = {scan->profile->threads.items[thread].part, thread,
				  .state = EVENT_STATE_WAITING, .queue = wait->queue};
	for (struct pieces pieces = pieces_of(scan, context, wait->start, wait->end);
	     next_piece(scan, &pieces);) {
		struct bucket *bucket = bucket_of(scan, pieces.context, wait->stack);
		if (bucket)
			bucket->values[scan->profile->metrics.of_devices[OF_DEVICE_WAIT_TIME]] +=
				pieces.length;
	}
}

static void add_devices(struct scan *scan, const struct device_index *devices)
{
	vector_each(operation, &devices->operations)
		add_operation(scan, operation);
	vector_each(waits, &devices->waits)
		vector_each(wait, waits)
			add_device_wait(scan, waits - devices->waits.items, wait);
}

static void add_own_absence(struct scan *scan, struct pieces pieces, const struct segment *segment)
{
	bool is_wait = segment->activity == ACTIVITY_WAITING, is_counted = false;
	while (next_piece(scan, &pieces)) {
		struct bucket *bucket = bucket_of(scan, pieces.context, segment->stack);
		if (!bucket)
			continue;
		uint64_t time = pieces.length;
		bucket->values[is_wait ? KNOWN_wait_time : KNOWN_preempted_time] += time;
		bucket->values[KNOWN_wall_time] += time;
		bucket->values[KNOWN_wait_count] += is_wait && !is_counted;
		is_counted = true;
		metrics_combine(&scan->profile->metrics, KNOWN_longest_wait,
				&bucket->values[KNOWN_longest_wait], is_wait ? time : 0);
		scan->selection->estimated_wait_time +=
			is_wait && (segment->flags & EVENT_ESTIMATED) ? time : 0;
	}
}

static void add_absence(struct scan *scan, thread_id thread, const struct segment *segment)
{
	struct context context = context_of_segment(scan->profile, thread, segment);
	struct pieces whole = pieces_of(scan, context, segment->start, segment_end(segment));
	add_own_absence(scan, whole, segment);
	if (whole.start >= whole.end || !context.waker || context.state != EVENT_STATE_WAITING)
		return;
	uint64_t woken = segment_wake_time(segment);
	context.thread = context.waker;
	context.role = role_at(scan->profile, context.thread, woken, segment->peer_stack);
	struct pieces waking = {context, woken, woken + 1};
	struct bucket *bucket = next_piece(scan, &waking)
					? bucket_of(scan, waking.context, segment->peer_stack)
					: NULL;
	if (bucket)
		bucket->values[KNOWN_caused_wait_time] += whole.end - whole.start;
}

static void add_timeline(struct scan *scan, const struct timeline *timeline)
{
	vector_each(line, &timeline->threads)
		segments_between(segment, line, scan->begin, scan->end)
			if (segment->activity == ACTIVITY_WAITING ||
			    segment->activity == ACTIVITY_PREEMPTED)
				add_absence(scan, line - timeline->threads.items, segment);
	vector_each(step, &timeline->critical_path) {
		if (step->end <= scan->begin || step->start >= scan->end)
			continue;
		if (step->operation) {
			struct bucket *bucket = bucket_of_operation(scan, step->operation);
			if (bucket)
				bucket->values[KNOWN_critical_time] +=
					MIN(step->end, scan->end) - MAX(step->start, scan->begin);
			continue;
		}
		struct context context =
			context_of_segment(scan->profile, step->thread, step->segment);
		context.state = step->activity == ACTIVITY_PREEMPTED ? EVENT_STATE_PREEMPTED
								     : context.state;
		for (struct pieces pieces = pieces_of(scan, context, step->start, step->end);
		     next_piece(scan, &pieces);) {
			struct bucket *bucket =
				bucket_of(scan, pieces.context, step->segment->stack);
			if (bucket)
				bucket->values[KNOWN_critical_time] += pieces.length;
		}
	}
}

struct error *gather_events(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct query *query = selection->query;
	uint64_t begin = selection_begin(selection);
	AUTO(scan)
	struct scan scan = {selection, profile, begin ? profile->start_time + begin : 0,
			    selection_end_instant(selection), needs_of(query)};
	TRY(stack_filter_init(&scan.stacks, profile, query));
	task_choice_init(&scan.tasks, profile, query);
	if (scan.needs.process)
		scan.thread_by_process =
			ARENA_NEW(&scan.arena, thread_id, profile->processes.count);
	if (!scan.needs.stack)
		choose_stand_ins(&scan);
	scan.recent = ARENA_NEW(&scan.arena, struct recent_context, RECENT_CONTEXTS);
	scan.sums = ARENA_NEW(&scan.arena, struct running_sum, profile->stacks.count);
	scan.traits = ARENA_NEW(&scan.arena, struct known_trait, profile->events.traits.count);
	scan.threads = ARENA_NEW(&selection->arena, struct thread_share, profile->threads.count);
	selection->threads = query->counts_threads ? scan.threads : NULL;
	for (uint32_t metric = 0; metric < profile->metrics.named_count; metric++)
		add_samples_of_metric(&scan, metric);
	vector_each(track, &profile->events.tracks)
		if (track->metric)
			add_intervals(&scan, track);
	if (profile_uses_devices(profile))
		add_devices(&scan, &profile->devices);
	if (profile->timeline)
		add_timeline(&scan, profile->timeline);
	if (profile->metrics.first_of_tasks && gather_counts_tasks(query))
		add_instances(&scan,
			      scan.needs.counts_tasks ? INSTANCE_OF_TASK : INSTANCE_OF_FRAME);
	return NULL;
}

void gather_put_recipe(struct buffer *recipe, const struct query *query)
{
	struct needs needs = needs_of(query);
	put_bytes(recipe, bytes_of(&needs, sizeof(needs)));
	array_each(number, ((const uint64_t[]){query->begin, query->end, query->call_stack_mode,
					       query->managed_mode, query->hides_inlined,
					       query->focus != NULL, query->counts_threads,
					       query->filters.count, query->slowest_count}))
		put_uleb(recipe, *number);
	put_bytes(recipe, bytes_of(&query->slowest_percent, sizeof(query->slowest_percent)));
	put_cstr(recipe, query->focus);
	vector_each(filter, &query->filters) {
		put_uleb(recipe, filter->key << 1 | filter->is_negated);
		put_cstr(recipe, filter->value);
	}
	vector_each(pin, &query->pins) {
		if (key_is_of_code(pin->key))
			continue;
		put_uleb(recipe, pin->key << 1 | query->omits_unpinned);
		put_uleb(recipe, pin->value);
	}
}
