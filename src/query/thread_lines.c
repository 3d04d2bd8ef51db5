#include "query/thread_lines.h"

#include "base/clock.h"
#include "base/text.h"
#include "query/stack_traits.h"

struct span {
	struct segment segment;
	uint64_t end;
};

typedef VECTOR(struct span) span_list;

struct reader {
	const struct profile *profile;
	const struct profile_part *part;
	uint64_t offset;
	uint64_t start, end; /* of the time in which all that is not stored is running */
	VECTOR(span_list) absences, lock_waits; /* by the part's threads */
	span_list pauses;
};

static void reader_deinit(struct reader *reader)
{
	vector_each(list, &reader->absences)
		vector_free(list);
	vector_each(list, &reader->lock_waits)
		vector_free(list);
	vector_free(&reader->lock_waits);
	vector_free(&reader->absences);
	vector_free(&reader->pauses);
}

static void add_event(struct reader *reader, const struct event *event)
{
	const struct profile_part *part = reader->part;
	const struct series *series = &part->part->series.items[event->series];
	uint32_t metric = part->metric_by_series[event->series] - 1;
	if (metric == KNOWN_cpu_time)
		return;
	struct span span = {{event->time + reader->offset, part_stack(part, event->stack),
			     part_stack(part, event->peer_stack), event->subject,
			     part_thread(part, event->peer), MIN(event->delay, UINT32_MAX),
			     event->cpu,
			     metric == KNOWN_wait_time ? ACTIVITY_WAITING : ACTIVITY_PREEMPTED,
			     event->flags & (SEGMENT_SPINS - 1)},
			    event->time + reader->offset + event->duration};
	if (metric == KNOWN_wait_time || metric == KNOWN_preempted_time)
		vector_push(&reader->absences.items[event->thread], span);
	else if (series->shape == EVENT_MARKER && text_equal(series->key, SERIES_PAUSES))
		vector_push(&reader->pauses, span);
	else if (series->shape == EVENT_MARKER && (text_equal(series->key, SERIES_LOCK_WAITS) ||
						   text_equal(series->key, SERIES_DEVICE_WAITS)))
		vector_push(&reader->lock_waits.items[event->thread], span);
}

static void add_events(void *reader, const struct event_columns *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		struct event event = event_in_batch(batch, i);
		add_event(reader, &event);
	}
}

static int by_start(const void *left, const void *right)
{
	const struct span *a = left, *b = right;
	return COMPARE(a->segment.start, b->segment.start);
}

static void put_in_order(span_list *spans)
{
	for (size_t i = 1; i < spans->count; i++) {
		if (by_start(&spans->items[i - 1], &spans->items[i]) > 0) {
			vector_sort(spans, by_start);
			return;
		}
	}
}

struct layout {
	const struct reader *reader;
	struct thread_line *line;
	struct sample_range samples; /* that are left */
	size_t next_pause;
	uint64_t time; /* how far the line has got */
};

static void append(struct layout *layout, struct segment segment, uint64_t end)
{
	struct segment *last =
		layout->line->segments.count ? vector_last(&layout->line->segments) : NULL;
	segment.start = layout->time;
	layout->time = MAX(end, segment.start);
	if (end <= segment.start)
		return;
	bool is_alike = last && last->activity == segment.activity;
	if (is_alike && (segment.flags & EVENT_CONTINUED)) {
		/* The last piece knows most. */
		segment.start = last->start;
		*last = segment;
	} else if (!is_alike || segment.activity != ACTIVITY_RUNNING ||
		   last->stack != segment.stack) {
		vector_push(&layout->line->segments, segment);
	}
}

static void run_until(struct layout *layout, uint64_t end)
{
	const struct profile *profile = layout->reader->profile;
	struct sample_range *samples = &layout->samples;
	bool has_samples = samples->first != samples->end;
	while (layout->time < end) {
		while (has_samples && samples->first + 1 < samples->end &&
		       samples->first->time <= layout->time)
			samples->first++;
		struct sample sample = has_samples ? *samples->first : (struct sample){0};
		bool spins = stack_cpu_use(profile, sample.stack) == CPU_SPIN;
		uint64_t until = sample.time > layout->time ? MIN(sample.time, end) : end;
		layout->line->cpu_time += until - layout->time;
		append(layout,
		       (struct segment){
			       .stack = sample.stack,
			       .cpu = has_samples ? profile->events.traits.items[sample.trait].cpu
						  : 0,
			       .flags = spins ? SEGMENT_SPINS : 0},
		       until);
	}
}

static void fill_until(struct layout *layout, uint64_t end)
{
	const struct reader *reader = layout->reader;
	const struct segment nothing = {.activity = ACTIVITY_NONE};
	for (; layout->next_pause < reader->pauses.count; layout->next_pause++) {
		const struct span *pause = &reader->pauses.items[layout->next_pause];
		if (pause->segment.start >= end)
			break;
		run_until(layout, pause->segment.start);
		append(layout, nothing, MIN(pause->end, end));
	}
	run_until(layout, MIN(end, reader->end));
	append(layout, nothing, end);
}

/* A runtime may tell only afterwards which lock a wait was for, and who held that. */
static void name_lock_waits(const struct reader *reader, span_list *absences, span_list *lock_waits)
{
	const struct subject *subjects = reader->part->part->subjects.items;
	put_in_order(lock_waits);
	vector_each(absence, absences) {
		struct segment *wait = &absence->segment;
		uint64_t middle = wait->start + (absence->end - wait->start) / 2;
		const struct span *told = vector_floor(lock_waits, segment.start, middle);
		enum sync_kind kind = subjects[wait->subject].sync_kind;
		if (wait->activity != ACTIVITY_WAITING || !told || middle >= told->end)
			continue;
		/* A driver may sleep in any way. */
		if (!sync_kind_is_futex(kind) && kind != SYNC_UNKNOWN &&
		    subjects[told->segment.subject].sync_kind != SYNC_DEVICE)
			continue;
		wait->subject = told->segment.subject;
		wait->flags |= told->segment.flags & EVENT_DEADLOCKED;
		/* At the end of a process, whoever wakes a thread has not held it up. */
		if (!wait->peer || (told->segment.flags & EVENT_UNFINISHED) ||
		    subjects[wait->subject].sync_kind == SYNC_PROFILER) {
			wait->peer = told->segment.peer;
			wait->peer_stack = 0;
		}
	}
}

/* Where the holder was soon after the wait began, before the lock could pass on. */
static void find_holders_stacks(const struct reader *reader, struct timeline *timeline,
				struct thread_line *line)
{
	segments_each(wait, line) {
		const struct subject *subject = &reader->part->part->subjects.items[wait->subject];
		if (!wait->peer || wait->peer_stack || subject->sync_kind != SYNC_MONITOR ||
		    subject->type)
			continue;
		uint64_t early = wait->flags & EVENT_DEADLOCKED ? UINT64_MAX : 2 * NS_PER_MS;
		const struct segment *holding =
			line_before(&timeline->threads.items[wait->peer],
				    wait->start + MIN(early, segment_length(wait) / 2));
		/* The stack of a thread that waits for a CPU may be only an estimate. */
		while (holding && holding->activity == ACTIVITY_PREEMPTED &&
		       segment_end(holding) < segment_end(wait))
			holding++;
		wait->peer_stack = holding ? holding->stack : 0;
	}
}

static void lay_out(struct reader *reader, const struct thread *thread, struct thread_line *line)
{
	span_list *absences = &reader->absences.items[thread->id];
	struct sample_range samples =
		samples_between(reader->profile, KNOWN_cpu_time,
				part_thread(reader->part, thread->id), 0, UINT64_MAX);
	put_in_order(absences);
	name_lock_waits(reader, absences, &reader->lock_waits.items[thread->id]);
	line->creator = part_thread(reader->part, thread->creator);
	struct layout layout = {reader, line, samples,
				.time = MAX(reader->start, thread->start_time + reader->offset)};
	vector_each(absence, absences) {
		fill_until(&layout, absence->segment.start);
		append(&layout, absence->segment, absence->end);
	}
	fill_until(&layout, thread->end_time ? thread->end_time + reader->offset : reader->end);
	if (line->segments.count && vector_last(&line->segments)->activity != ACTIVITY_NONE)
		vector_push(&line->segments,
			    (struct segment){layout.time, .activity = ACTIVITY_NONE});
	vector_free(absences);
}

struct error *thread_lines_read(const struct profile *profile, const struct profile_part *part,
				struct timeline *timeline)
{
	const struct fact *facts = part->part->facts;
	uint64_t offset = facts[FACT_clock_offset].number;
	enum fact_key end = facts[FACT_waits_until].key ? FACT_waits_until : FACT_end_time;
	AUTO(reader)
	struct reader reader = {profile, part, offset,
				MAX(facts[FACT_start_time].number + offset, timeline->start),
				facts[end].number + offset};
	vector_extend_to(&reader.absences, part->part->threads.count);
	vector_extend_to(&reader.lock_waits, part->part->threads.count);
	TRY(part_scan_events(part->part, (struct event_sink){&reader, add_events}));
	for (thread_id id = 1; id < part->part->threads.count; id++)
		lay_out(&reader, &part->part->threads.items[id],
			&timeline->threads.items[part_thread(part, id)]);
	for (thread_id id = 1; id < part->part->threads.count; id++)
		if (reader.lock_waits.items[id].count)
			find_holders_stacks(&reader, timeline,
					    &timeline->threads.items[part_thread(part, id)]);
	timeline->end = MAX(timeline->end, reader.end);
	return NULL;
}
