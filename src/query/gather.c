#include "query/gather.h"

#include "query/stack_traits.h"
#include "query/timeline.h"

#define REJECTED UINT32_MAX

struct scan {
	struct selection *selection;
	const struct profile *profile;
	uint64_t begin, end; /* on the profile's clock */
	uint32_t part;
	bool needs_cpu, needs_waker;
	struct map bucket_by_key;
	struct interner contexts;
	VECTOR(uint32_t) context_indexes; /* by the interner's id, less 1 */
	struct context recent;
	uint32_t recent_index;
};

static void scan_deinit(struct scan *scan)
{
	map_deinit(&scan->bucket_by_key);
	interner_deinit(&scan->contexts);
	vector_free(&scan->context_indexes);
}

static uint32_t index_of_context(struct scan *scan, struct context context)
{
	if (scan->context_indexes.count && memcmp(&context, &scan->recent, sizeof(context)) == 0)
		return scan->recent_index;
	struct selection *selection = scan->selection;
	bool added;
	uint32_t id = interner_add(&scan->contexts, bytes_of(&context, sizeof(context)), &added);
	if (added) {
		bool is_admitted =
			filters_admit_context(selection->profile, selection->query, &context);
		vector_push(&scan->context_indexes,
			    is_admitted ? selection->contexts.count : REJECTED);
		if (is_admitted)
			vector_push(&selection->contexts, context);
	}
	scan->recent = context;
	scan->recent_index = scan->context_indexes.items[id - 1];
	return scan->recent_index;
}

/* NULL if the query does not let it through. */
static struct bucket *bucket_of(struct scan *scan, struct context context, stack_id stack)
{
	struct selection *selection = scan->selection;
	context.cpu = scan->needs_cpu ? context.cpu : 0;
	context.waker = scan->needs_waker ? context.waker : 0;
	uint32_t index = index_of_context(scan, context);
	if (index == REJECTED)
		return NULL;
	uint64_t number = map_get(&scan->bucket_by_key, pack_pair(stack, index));
	if (!number) {
		uint64_t *values =
			ARENA_NEW(&selection->arena, uint64_t, scan->profile->metrics.count);
		vector_push(&selection->buckets, (struct bucket){stack, index, .values = values});
		number = selection->buckets.count;
		map_put(&scan->bucket_by_key, pack_pair(stack, index), number);
	}
	return &selection->buckets.items[number - 1];
}

static uint64_t overlap(const struct scan *scan, uint64_t start, uint64_t end)
{
	start = MAX(start, scan->begin);
	return MAX(MIN(end, scan->end), start) - start;
}

static void add_cpu_time(const struct profile *profile, struct bucket *bucket, uint64_t time)
{
	static const enum known_metric metrics[] = {[CPU_EFFECTIVE] = KNOWN_effective_time,
						    [CPU_OVERHEAD] = KNOWN_overhead_time,
						    [CPU_SPIN] = KNOWN_spin_time};
	bucket->values[metrics[stack_cpu_use(profile, bucket->stack)]] += time;
	if (profile->timeline)
		bucket->values[KNOWN_wall_time] += time;
}

/* An interval that is partly in the range counts in proportion. */
static void add_event(struct scan *scan, uint32_t metric, const struct event *event)
{
	const struct profile_part *part = &scan->profile->parts.items[scan->part];
	uint64_t start = event->time + part->part->facts[FACT_clock_offset].number;
	uint64_t inside = overlap(scan, start, start + (event->duration ?: 1));
	struct context context = {scan->part, part_thread(part, event->thread), event->cpu,
				  part->subjects[event->subject]};
	context.role =
		role_at(scan->profile, context.thread, start, part_stack(part, event->stack));
	struct bucket *bucket =
		inside ? bucket_of(scan, context, part_stack(part, event->stack)) : NULL;
	if (!bucket)
		return;
	uint64_t value = event->duration
				 ? (uint64_t)((__uint128_t)event->value * inside / event->duration)
				 : event->value;
	bucket->values[metric] += value;
	bucket->samples += !event->duration;
	if (metric == KNOWN_cpu_time)
		add_cpu_time(scan->profile, bucket, value);
}

static void add_events(void *argument, const struct event *events, size_t count)
{
	struct scan *scan = argument;
	const struct profile *profile = scan->profile;
	const uint32_t *metric_by_series = profile->parts.items[scan->part].metric_by_series;
	for (const struct event *event = events; event < events + count; event++) {
		uint32_t metric = metric_by_series[event->series];
		/* The timeline has put the pieces of waits together. */
		if (metric-- &&
		    (metric == KNOWN_cpu_time || metric >= profile->metrics.known_count))
			add_event(scan, metric, event);
	}
}

static struct context context_of(const struct scan *scan, thread_id thread,
				 const struct segment *segment)
{
	enum event_state state = segment->flags & SEGMENT_IS_IDLE	 ? EVENT_STATE_IDLE
				 : segment->activity == ACTIVITY_WAITING ? EVENT_STATE_WAITING
				 : segment->activity == ACTIVITY_RUNNING ? EVENT_STATE_RUNNING
									 : EVENT_STATE_PREEMPTED;
	return (struct context){scan->profile->threads.items[thread].part,
				thread,
				segment->cpu,
				segment->subject,
				state,
				segment->flags & SEGMENT_PEER_INFERRED ? 0 : segment->peer,
				role_at(scan->profile, thread, segment->start, segment->stack)};
}

static void add_absence(struct scan *scan, thread_id thread, const struct segment *segment)
{
	uint64_t time = overlap(scan, segment->start, segment_end(segment));
	struct context context = context_of(scan, thread, segment);
	struct bucket *bucket = time ? bucket_of(scan, context, segment->stack) : NULL;
	if (bucket) {
		bool is_wait = segment->activity == ACTIVITY_WAITING;
		bucket->values[is_wait ? KNOWN_wait_time : KNOWN_preempted_time] += time;
		bucket->values[KNOWN_wall_time] += time;
		bucket->values[KNOWN_wait_count] += is_wait;
		metrics_combine(&scan->profile->metrics, KNOWN_longest_wait,
				&bucket->values[KNOWN_longest_wait], is_wait ? time : 0);
		scan->selection->estimated_wait_time +=
			is_wait && (segment->flags & EVENT_ESTIMATED) ? time : 0;
	}
	context.thread = context.waker;
	context.role = role_at(scan->profile, context.thread, segment_wake_time(segment),
			       segment->peer_stack);
	bucket = time && context.thread && context.state == EVENT_STATE_WAITING
			 ? bucket_of(scan, context, segment->peer_stack)
			 : NULL;
	if (bucket)
		bucket->values[KNOWN_caused_wait_time] += time;
}

static void add_timeline(struct scan *scan, const struct timeline *timeline)
{
	vector_each(line, &timeline->threads)
		segments_each(segment, line)
			if (segment->activity == ACTIVITY_WAITING ||
			    segment->activity == ACTIVITY_PREEMPTED)
				add_absence(scan, line - timeline->threads.items, segment);
	vector_each(step, &timeline->critical_path) {
		uint64_t time = overlap(scan, step->start, step->end);
		struct context context = context_of(scan, step->thread, step->segment);
		context.state = step->activity == ACTIVITY_PREEMPTED ? EVENT_STATE_PREEMPTED
								     : context.state;
		struct bucket *bucket =
			time ? bucket_of(scan, context, step->segment->stack) : NULL;
		if (bucket)
			bucket->values[KNOWN_critical_time] += time;
	}
}

static uint64_t on_clock_of(const struct part *part, uint64_t instant)
{
	int64_t local = (int64_t)(instant - part->facts[FACT_clock_offset].number);
	return local < 0 ? 0 : local;
}

struct error *gather_events(struct selection *selection)
{
	const struct profile *profile = selection->profile;
	const struct query *query = selection->query;
	uint64_t begin = selection_begin(selection);
	AUTO(scan)
	struct scan scan = {selection,
			    profile,
			    begin ? profile->start_time + begin : 0,
			    selection_end_instant(selection),
			    .needs_cpu = query_uses(query, KEY_cpu),
			    .needs_waker = query_uses(query, KEY_waker)};
	for (; scan.part < profile->parts.count; scan.part++) {
		const struct part *part = profile->parts.items[scan.part].part;
		TRY(part_scan_events(part, begin ? on_clock_of(part, scan.begin) : 0,
				     query->end ? on_clock_of(part, scan.end) : UINT64_MAX,
				     (struct event_sink){&scan, add_events}));
	}
	if (profile->timeline)
		add_timeline(&scan, profile->timeline);
	return NULL;
}
