#include "reports/trace.h"

#include <inttypes.h>
#include <jansson.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "query/devices/use.h"
#include "query/lanes.h"
#include "query/marks.h"
#include "query/spans.h"

struct writer {
	FILE *out;
	struct window *window;
	const struct profile *profile;
	struct task_choice tasks;
	struct map quoted_by_text;
	bool has_events;
	uint64_t async_count;

	thread_id thread;
	step_list path;
	text_list open, next; /* the names of a stack's slices, from the root */
	uint64_t open_until;
	struct interner leaves;
	struct arena arena;
};

static void writer_deinit(struct writer *writer)
{
	task_choice_deinit(&writer->tasks);
	map_deinit(&writer->quoted_by_text);
	vector_free(&writer->path);
	vector_free(&writer->open);
	vector_free(&writer->next);
	interner_deinit(&writer->leaves);
	arena_deinit(&writer->arena);
}

/* `text` lives as long as the writer. */
static const char *quoted(struct writer *writer, const char *text)
{
	if (!map_get(&writer->quoted_by_text, (uintptr_t)text)) {
		json_t *string = json_string(text);
		AUTO_FREE char *dumped = json_dumps(string, JSON_ENCODE_ANY);
		json_decref(string);
		map_put_pointer(&writer->quoted_by_text, (uintptr_t)text,
				arena_strdup(&writer->arena, dumped));
	}
	return map_get_pointer(&writer->quoted_by_text, (uintptr_t)text);
}

/* Leaves the object open. Its times are microseconds from the start. */
static void begin_event_on(struct writer *writer, char phase, process_id process, uint32_t tid,
			   uint64_t instant, const char *name)
{
	uint64_t time = instant - MIN(instant, writer->profile->start_time);
	fprintf(writer->out,
		"%s{\"ph\":\"%c\",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32 ",\"ts\":%" PRIu64 ".%03u",
		writer->has_events ? ",\n" : "", phase,
		writer->profile->processes.items[process].pid, tid, time / 1000,
		(unsigned)(time % 1000));
	if (name)
		fprintf(writer->out, ",\"name\":%s", quoted(writer, name));
	writer->has_events = true;
}

static void begin_event(struct writer *writer, char phase, thread_id id, uint64_t instant,
			const char *name)
{
	const struct profile_thread *thread = &writer->profile->threads.items[id];
	begin_event_on(writer, phase, thread->process, thread->tid, instant, name);
}

static void close_slices(struct writer *writer, size_t kept)
{
	for (; writer->open.count > kept; writer->open.count--) {
		begin_event(writer, 'E', writer->thread, writer->open_until, NULL);
		fputc('}', writer->out);
	}
}

/* Such as "[waiting: queue_lock]". Equal ones are one pointer, as the names of functions are. */
static const char *name_of_absence(struct writer *writer, const struct context *context)
{
	AUTO_FREE char *name = must_format(
		"[%s%s%s]", event_state_name(context->state), context->subject ? ": " : "",
		context->subject ? writer->profile->subjects.items[context->subject].name : "");
	return (const char *)interner_key(&writer->leaves,
					  interner_add(&writer->leaves, bytes_of_text(name), NULL))
		.data;
}

static void write_span(void *context, const struct span *span)
{
	struct writer *writer = context;
	const struct query *query = writer->window->query;
	path_of_stack(writer->profile, query, span->stack, &writer->path);
	if (query->folds_recursion)
		path_fold_recursion(writer->profile, &writer->path);
	writer->next.count = 0;
	vector_each(step, &writer->path)
		vector_push(&writer->next, profile_function_at(writer->profile, step->place)->name);
	if (span->context.state != EVENT_STATE_RUNNING)
		vector_push(&writer->next, name_of_absence(writer, &span->context));
	size_t shared = 0;
	while (span->start == writer->open_until &&
	       shared < MIN(writer->open.count, writer->next.count) &&
	       writer->open.items[shared] == writer->next.items[shared])
		shared++;
	close_slices(writer, shared);
	for (size_t i = shared; i < writer->next.count; i++) {
		begin_event(writer, 'B', writer->thread, span->start,
			    *vector_push(&writer->open, writer->next.items[i]));
		fputc('}', writer->out);
	}
	writer->open_until = span->end;
}

static void write_name(struct writer *writer, const char *kind, thread_id thread, const char *name)
{
	begin_event(writer, 'M', thread, 0, kind);
	fprintf(writer->out, ",\"args\":{\"name\":%s}}", quoted(writer, name));
}

static void write_threads(struct writer *writer, uint32_t metric)
{
	const struct profile *profile = writer->profile;
	for (thread_id id = 1; id < profile->threads.count; id++) {
		const struct profile_thread *thread = &profile->threads.items[id];
		if (!filters_admit_thread(profile, writer->window->query, id))
			continue;
		write_name(writer, "process_name", id,
			   profile->processes.items[thread->process].name);
		write_name(writer, "thread_name", id, thread->name);
		writer->thread = id;
		spans_visit(writer->window, &writer->tasks, id, metric,
			    (struct span_visitor){writer, write_span});
		close_slices(writer, 0);
	}
}

/* These do not nest with the stacks of a thread, so each has a track of its own. */
static void write_async(struct writer *writer, const struct event *event, const char *kind,
			const char *name, const char *metadata)
{
	writer->async_count++;
	for (const char *phase = "be"; *phase; phase++) {
		begin_event(writer, *phase, event->thread,
			    event->time + (*phase == 'e' ? event->duration : 0), name);
		fprintf(writer->out, ",\"cat\":\"%s\",\"id2\":{\"local\":\"0x%" PRIx64 "\"}", kind,
			writer->async_count);
		if (metadata && *phase == 'b')
			fprintf(writer->out, ",\"args\":{\"metadata\":%s}",
				quoted(writer, metadata));
		fputc('}', writer->out);
	}
}

static void write_tasks(struct writer *writer)
{
	const struct task_index *index = &writer->profile->tasks;
	const struct subject *subjects = writer->profile->subjects.items;
	vector_each(instance, &index->instances)
		if (task_choice_admits(&writer->tasks, instance))
			write_async(writer, instance->event, instance_kind_name(instance->kind),
				    subjects[instance_name(index, instance)].name,
				    instance->metadata ? subjects[instance->metadata].name : NULL);
}

/* A queue is a thread of its process, and an arrow leads from each call to its operation. */
static void write_operation(struct writer *writer, const struct operation *operation, bool is_first)
{
	enum {
		FIRST_TID_OF_QUEUES = 1 << 30
	};
	const struct profile *profile = writer->profile;
	const struct device_queue *queue = &profile->devices.queues.items[operation->queue];
	uint32_t tid = FIRST_TID_OF_QUEUES + operation->queue;
	if (is_first) {
		begin_event_on(writer, 'M', queue->process, tid, 0, "thread_name");
		fprintf(writer->out, ",\"args\":{\"name\":%s}}", quoted(writer, queue->name));
	}
	begin_event_on(writer, 'X', queue->process, tid, operation->start,
		       profile->subjects.items[operation->name].name);
	fprintf(writer->out, ",\"dur\":%.3f,\"args\":{\"bytes\":%" PRIu64 ",\"sizes\":%s}}",
		(double)(operation->end - operation->start) / 1000, operation->bytes,
		quoted(writer,
		       operation->sizes ? profile->subjects.items[operation->sizes].name : ""));
	begin_event(writer, 's', operation->thread, operation->queued, "issue");
	fprintf(writer->out, ",\"cat\":\"device\",\"id\":%" PRIu64 "}", ++writer->async_count);
	begin_event_on(writer, 'f', queue->process, tid, operation->start, "issue");
	fprintf(writer->out, ",\"cat\":\"device\",\"id\":%" PRIu64 ",\"bp\":\"e\"}",
		writer->async_count);
}

static void write_operations(struct writer *writer)
{
	const struct window *window = writer->window;
	const struct device_index *index = &writer->profile->devices;
	uint64_t *ends = ARENA_NEW(&writer->arena, uint64_t, index->queues.count);
	vector_each(operation, &index->operations) {
		if (operation->end < window->begin || operation->start > window->end ||
		    !query_admits_queue(writer->profile, window->query, operation))
			continue;
		if (operation->start < ends[operation->queue]) {
			write_async(writer,
				    &(struct event){operation->start,
						    operation->end - operation->start,
						    .thread = operation->thread},
				    "device", writer->profile->subjects.items[operation->name].name,
				    index->queues.items[operation->queue].name);
			continue;
		}
		write_operation(writer, operation, !ends[operation->queue]);
		ends[operation->queue] = operation->end;
	}
}

static void write_marker(void *context, const struct profile *profile, const struct event *event)
{
	struct writer *writer = context;
	const struct window *window = writer->window;
	const char *name = event->subject ? profile->subjects.items[event->subject].name : "Paused";
	if (event->time + event->duration < window->begin || event->time > window->end ||
	    (event->thread && !filters_admit_process(profile, window->query, event->thread)))
		return;
	if (event->duration) {
		write_async(writer, event, "pause", name, NULL);
		return;
	}
	begin_event(writer, 'i', event->thread, event->time, name);
	fprintf(writer->out, ",\"s\":\"%c\"}", event->thread ? 't' : 'g');
}

static void write_counter(struct writer *writer, const struct lane *lane)
{
	const char *unit = rate_unit(lane->unit, lane->is_level, &writer->arena);
	bool has_unit = *unit && !text_equal(unit, UNIT_OF_PROGRAM);
	const char *name =
		arena_format(&writer->arena, has_unit ? "%s (%s)" : "%s", lane->title, unit);
	double last = NAN;
	for (uint32_t column = 0; column < writer->window->columns; column++) {
		struct lane_reading reading = lane->readings[column];
		double value = rate_of(lane->unit, lane->is_level, reading.value,
				       ns_to_seconds(reading.time));
		if (!reading.time || value == last || !isfinite(value))
			continue;
		begin_event(writer, 'C', writer->profile->threads.count > 1,
			    window_edge(writer->window, column), name);
		fprintf(writer->out, ",\"args\":{\"value\":%.15g}}", last = value);
	}
}

struct error *trace_window_init(struct window *window, const struct profile *profile,
				const struct query *query)
{
	enum {
		MOST_COLUMNS = 20000
	};
	TRY(window_init(window, profile, query, 1));
	window->end = MIN(window->end, profile->end_time);
	window->end = MAX(window->end, window->begin + 1);
	window->columns =
		MIN((window->end - window->begin) / NS_PER_MS + 1, (uint64_t)MOST_COLUMNS);
	return NULL;
}

void trace_write(FILE *out, struct window *window, uint32_t metric)
{
	AUTO(writer) struct writer writer = {out, window, window->profile};
	task_choice_init(&writer.tasks, window->profile, window->query);
	fputs("{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n", out);
	write_threads(&writer, metric);
	write_tasks(&writer);
	write_operations(&writer);
	array_each(key, ((const char *const[]){SERIES_MARKS, SERIES_PAUSES, SERIES_GC_PAUSES}))
		profile_visit_markers(window->profile, *key, write_marker, &writer);
	AUTO(lanes) struct lanes lanes;
	lanes_init(&lanes, window);
	vector_each(lane, &lanes.list)
		if (lane->readings)
			write_counter(&writer, lane);
	fputs("\n]}\n", out);
}
