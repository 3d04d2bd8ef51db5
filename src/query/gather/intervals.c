#include "query/gather/intervals.h"

#include "query/devices/use.h"
#include "query/timeline.h"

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
			struct bucket *bucket = scan_bucket_of(scan, pieces.context, event->stack);
			if (bucket)
				bucket_add_amount(
					scan->profile, bucket, track->metric - 1,
					amount_until(event, pieces.start) -
						amount_until(event, pieces.start - pieces.length));
		}
	}
}

/* An operation belongs to the task in which it was issued. */
static struct bucket *bucket_of_operation(struct scan *scan, const struct operation *operation)
{
	struct pieces issuing = {context_of_operation(scan->profile, operation), operation->queued,
				 operation->queued + 1};
	return next_piece(scan, &issuing) ? scan_bucket_of(scan, issuing.context, operation->stack)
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
		struct bucket *bucket = scan_bucket_of(scan, pieces.context, wait->stack);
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
		struct bucket *bucket = scan_bucket_of(scan, pieces.context, segment->stack);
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
					? scan_bucket_of(scan, waking.context, segment->peer_stack)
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
				scan_bucket_of(scan, pieces.context, step->segment->stack);
			if (bucket)
				bucket->values[KNOWN_critical_time] += pieces.length;
		}
	}
}

void scan_intervals(struct scan *scan)
{
	const struct profile *profile = scan->profile;
	vector_each(track, &profile->events.tracks)
		if (track->metric)
			add_intervals(scan, track);
	if (profile_uses_devices(profile))
		add_devices(scan, &profile->devices);
	if (profile->timeline)
		add_timeline(scan, profile->timeline);
}
