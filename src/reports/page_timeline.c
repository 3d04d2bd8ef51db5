#include "reports/page_timeline.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "query/devices/views.h"
#include "query/keys.h"
#include "query/lanes.h"
#include "query/task_choice.h"
#include "query/thread_rows.h"
#include "reports/json.h"

enum {
	LEVELS = 40, /* a share of a column is one character, from '0' on */
	MOMENT_FRAMES = 12
};

static double seconds_into(const struct window *window, uint64_t instant)
{
	return ns_to_seconds(instant - MIN(instant, window->profile->start_time));
}

static double share_of_column(const struct strip *strip, uint32_t column)
{
	return (double)strip->time[column] / (double)(window_edge(strip->window, column + 1) -
						      window_edge(strip->window, column));
}

/* NULL if it is empty. What is there at all is never rounded away. */
static json_t *page_of_layer(const struct strip *strip)
{
	AUTO(buffer) struct buffer levels = {0};
	bool is_empty = true;
	for (uint32_t column = 0; column < strip->window->columns; column++) {
		long level = MIN(lround(share_of_column(strip, column) * LEVELS), LEVELS);
		put_u8(&levels, '0' + (level ?: strip->time[column] > 0));
		is_empty &= !strip->time[column];
	}
	return is_empty ? NULL : json_string(buffer_text(&levels));
}

static json_t *page_of_row(const struct window *window, const struct thread_row *row)
{
	const struct profile_process *process = &window->profile->processes.items[row->process];
	const struct profile_thread *thread = &window->profile->threads.items[row->thread];
	json_t *layers = json_object();
	for (enum layer layer = 0; row->thread && layer < LAYER_COUNT; layer++) {
		json_t *levels = page_of_layer(&row->layers[layer]);
		if (levels)
			json_object_set_new(layers, layer_name(layer), levels);
	}
	return json_pack("{sIsssIsIsbso}", "id", (json_int_t)row->thread, "name",
			 row->thread ? thread->name : process->name, "pid",
			 (json_int_t)process->pid, "tid", (json_int_t)thread->tid, "is_chosen",
			 row->thread &&
				 filters_admit_thread(window->profile, window->query, row->thread),
			 "layers", layers);
}

static json_t *page_of_issue(const struct window *window, const struct thread_rows *threads,
			     const struct operation *operation)
{
	const struct profile *profile = window->profile;
	struct place place = operation_issuer(profile, operation);
	return json_pack("{sfsisssIsIsssI}", "time", seconds_into(window, operation->queued), "row",
			 (int)threads->row_by_thread[operation->thread] - 1, "function",
			 place.function ? profile->functions.items[place.function].name : "", "id",
			 (json_int_t)place.function, "source_line", (json_int_t)place.line, "sizes",
			 operation->sizes ? profile->subjects.items[operation->sizes].name : "",
			 "bytes", (json_int_t)operation->bytes);
}

static json_t *page_of_span(const struct window *window, const struct thread_rows *threads,
			    const struct lane_span *span)
{
	return json_pack("{sfsfsssIso*so*}", "start", seconds_into(window, span->start), "end",
			 seconds_into(window, span->end), "name", span->name, "count",
			 (json_int_t)span->count, "issue",
			 span->operation ? page_of_issue(window, threads, span->operation) : NULL,
			 "is_critical", span->is_critical ? json_true() : NULL);
}

static json_t *page_of_lane(const struct window *window, const struct thread_rows *threads,
			    const struct lane *lane)
{
	AUTO(arena) struct arena arena = {0};
	json_t *spans = json_array(), *readings = lane->readings ? json_array() : NULL;
	vector_each(span, &lane->spans)
		json_array_append_new(spans, page_of_span(window, threads, span));
	for (uint32_t column = 0; readings && column < window->columns; column++) {
		struct lane_reading reading = lane->readings[column];
		double rate = reading.time ? rate_of(lane->unit, lane->is_level, reading.value,
						     ns_to_seconds(reading.time))
					   : NAN;
		json_array_append_new(
			readings,
			json_of_cell(COLUMN_REAL,
				     (union cell){.real = lane->is_level ? rate
									 : round(rate * 10) / 10}));
	}
	return json_pack("{sssssoso*}", "title", lane->title, "unit",
			 rate_unit(lane->unit, lane->is_level, &arena), "spans", spans, "readings",
			 readings);
}

json_t *page_of_timeline(struct window *window, size_t first, size_t count)
{
	AUTO(thread_rows) struct thread_rows threads;
	thread_rows_init(&threads, window, first, count);
	AUTO(lanes) struct lanes lanes;
	lanes_init(&lanes, window);
	json_t *rows = json_array(), *cpus = json_array(), *wakes = json_array(),
	       *tracks = json_array();
	for (size_t i = first; i < threads.rows.count && i - first < count; i++)
		json_array_append_new(rows, page_of_row(window, &threads.rows.items[i]));
	for (uint32_t column = 0; column < window->columns; column++)
		json_array_append_new(
			cpus,
			json_real(round(share_of_column(&threads.cpu_time, column) * 1000) / 1000));
	vector_each(wake, &threads.wakes)
		json_array_append_new(
			wakes, json_pack("{sfsIsIsb}", "time", seconds_into(window, wake->time),
					 "waker_row", (json_int_t)wake->waker_row, "row",
					 (json_int_t)wake->row, "is_inferred", wake->is_inferred));
	vector_each(lane, &lanes.list)
		json_array_append_new(tracks, page_of_lane(window, &threads, lane));
	return json_pack("{sfsfsIsIsosososo}", "begin", seconds_into(window, window->begin), "end",
			 seconds_into(window, window->end), "first_row", (json_int_t)first,
			 "row_count", (json_int_t)threads.rows.count, "rows", rows, "busy_cpus",
			 cpus, "wakes", wakes, "lanes", tracks);
}

/* Innermost first. What a wait does in the kernel tells nothing. */
static json_t *page_of_stack(const struct window *window, stack_id stack, bool omits_kernel)
{
	json_t *frames = json_array();
	AUTO_VECTOR step_list path = {0};
	if (stack)
		path_of_stack(window->profile, window->query, stack, &path);
	for (size_t i = path.count; i-- > 0 && json_array_size(frames) < MOMENT_FRAMES;)
		if (!omits_kernel ||
		    step_code_kind(window->profile, &path.items[i]) != CODE_KIND_KERNEL)
			json_array_append_new(frames,
					      json_string(profile_function_at(window->profile,
									      path.items[i].place)
								  ->name));
	return frames;
}

json_t *page_of_moment(const struct window *window, thread_id thread)
{
	const struct profile *profile = window->profile;
	uint64_t half = (window->end - window->begin) / 2;
	struct moment moment = moment_of(profile, thread, window->begin + half, half);
	if (moment.layer == LAYER_COUNT)
		return json_null();
	const struct segment *wait = moment.segment && moment.segment->activity == ACTIVITY_WAITING
					     ? moment.segment
					     : NULL;
	json_t *page = json_pack("{sssfsfsbso}", "state", layer_name(moment.layer), "start",
				 seconds_into(window, moment.start), "end",
				 seconds_into(window, moment.end), "is_estimated",
				 moment.segment && (moment.segment->flags & EVENT_ESTIMATED),
				 "stack", page_of_stack(window, moment.stack, wait));
	uint32_t task =
		stretch_at(&(struct task_choice){profile}, thread, window->begin + half).task;
	if (task)
		json_object_set_new(
			page, "task",
			json_string(profile->subjects.items[profile->tasks.nests.items[task].name]
					    .name));
	if (wait)
		json_object_set_new(page, "sync_object",
				    json_string(profile->subjects.items[wait->subject].name));
	if (wait && wait->peer)
		json_object_set_new(
			page, "waker",
			json_pack("{sssIsbsbso}", "name", profile->threads.items[wait->peer].name,
				  "tid", (json_int_t)profile->threads.items[wait->peer].tid,
				  "is_inferred", (wait->flags & SEGMENT_PEER_INFERRED) != 0,
				  "only_holds", (wait->flags & EVENT_UNFINISHED) != 0, "stack",
				  page_of_stack(window, wait->peer_stack, true)));
	return page;
}
