#include "query/thread_rows.h"

#include "base/clock.h"
#include "base/parallel.h"
#include "query/keys.h"

enum {
	NARROWEST_WAIT_WITH_WAKE = 6, /* columns */
	MOST_WAKES = 1000,
	/* A sample stands for the time before it, so one after a window may reach into it. */
	LONGEST_SAMPLE = NS_PER_SECOND,
};

const char *layer_name(enum layer layer)
{
	static const char *const names[] = {
#define X(name) #name,
		LAYERS(X)
#undef X
	};
	return names[layer];
}

static enum layer layer_of(const struct segment *segment)
{
	if (segment->activity == ACTIVITY_RUNNING)
		return segment->flags & SEGMENT_SPINS ? LAYER_spinning : LAYER_running;
	if (segment->activity == ACTIVITY_WAITING)
		return segment->flags & SEGMENT_IS_IDLE ? LAYER_idle : LAYER_waiting;
	return segment->activity == ACTIVITY_PREEMPTED ? LAYER_preempted : LAYER_COUNT;
}

static uint64_t sample_start(const struct profile *profile, const struct sample *sample)
{
	return sample->time - MIN(profile->events.traits.items[sample->trait].value, sample->time);
}

static void add_samples(struct window *window, thread_id thread, struct strip *strip)
{
	struct sample_range samples = samples_between(window->profile, KNOWN_cpu_time, thread,
						      window->begin, window->end + LONGEST_SAMPLE);
	const struct sample_trait *traits = window->profile->events.traits.items;
	for (const struct sample *sample = samples.first; sample < samples.end; sample++) {
		/* Most lie wholly in the same column as the one before. */
		uint64_t time = 0;
		for (; sample < samples.end && sample->time <= strip->column_end &&
		       sample_start(window->profile, sample) >= strip->column_begin;
		     sample++) {
			sample_read_ahead(sample);
			time += traits[sample->trait].value *
				stack_filter_admits(&window->stacks, sample->stack);
		}
		strip->time[strip->column] += time;
		if (sample < samples.end && stack_filter_admits(&window->stacks, sample->stack))
			strip_add_across(strip, sample_start(window->profile, sample),
					 sample->time);
	}
}

/* `strips` is by layer, and has NULL for those that are not wanted. */
static void add_thread(struct window *window, thread_id thread,
		       struct strip *const strips[LAYER_COUNT + 1])
{
	const struct timeline *timeline = window->profile->timeline;
	if (!timeline) {
		add_samples(window, thread, strips[LAYER_running]);
		return;
	}
	segments_between(segment, &timeline->threads.items[thread], window->begin, window->end)
		if (strips[layer_of(segment)] &&
		    stack_filter_admits(&window->stacks, segment->stack))
			strip_add(strips[layer_of(segment)], segment->start, segment_end(segment));
}

static int by_process(const void *left, const void *right)
{
	const struct thread_row *a = left, *b = right;
	return COMPARE(a->process, b->process) ?: COMPARE(a->is_of_runtime, b->is_of_runtime) ?: COMPARE(a->thread, b->thread);
}

static void list_rows(struct thread_rows *rows, const struct window *window)
{
	const struct profile *profile = window->profile;
	bool *has_heading = ARENA_NEW(&rows->arena, bool, profile->processes.count);
	for (thread_id thread = 1; thread < profile->threads.count; thread++) {
		process_id process = profile->threads.items[thread].process;
		if (!filters_admit_process(profile, window->query, thread))
			continue;
		if (!has_heading[process])
			vector_push(&rows->rows, (struct thread_row){process});
		has_heading[process] = true;
		vector_push(
			&rows->rows,
			(struct thread_row){process, thread,
					    .is_of_runtime = profile->threads.items[thread].role !=
							     THREAD_OF_APPLICATION});
	}
	vector_sort(&rows->rows, by_process);
	rows->row_by_thread = ARENA_NEW(&rows->arena, uint32_t, profile->threads.count);
	vector_each(row, &rows->rows)
		if (row->thread)
			rows->row_by_thread[row->thread] = row - rows->rows.items + 1;
}

static void add_wakes(struct thread_rows *rows, const struct window *window,
		      const struct thread_row *row)
{
	const struct thread_line *line = &window->profile->timeline->threads.items[row->thread];
	uint64_t shortest = NARROWEST_WAIT_WITH_WAKE * window_step(window);
	segments_between(wait, line, window->begin, window->end) {
		if (layer_of(wait) != LAYER_waiting || !rows->row_by_thread[wait->peer] ||
		    (wait->flags & EVENT_UNFINISHED) || segment_length(wait) < shortest ||
		    rows->wakes.count == MOST_WAKES)
			continue;
		uint64_t time = segment_wake_time(wait);
		if (time >= window->begin && time <= window->end)
			vector_push(&rows->wakes,
				    (struct wake){time, rows->row_by_thread[wait->peer] - 1,
						  row - rows->rows.items,
						  wait->flags & SEGMENT_PEER_INFERRED});
	}
}

static void draw_row(struct thread_rows *rows, struct window *window, struct thread_row *row)
{
	struct strip *strips[LAYER_COUNT + 1] = {0};
	for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
		row->layers[layer] = strip_of(window, &rows->arena);
		strips[layer] = &row->layers[layer];
	}
	add_thread(window, row->thread, strips);
	if (window->profile->timeline)
		add_wakes(rows, window, row);
}

static void draw_critical_path(struct thread_rows *rows, const struct timeline *timeline)
{
	for (size_t i = timeline->critical_path.count; i-- > 0;) {
		const struct critical_step *step = &timeline->critical_path.items[i];
		uint32_t row = rows->row_by_thread[step->thread];
		struct strip *strip =
			row ? &rows->rows.items[row - 1].layers[LAYER_critical] : NULL;
		if (strip && strip->time && !step->operation)
			strip_add(strip, step->start, step->end);
	}
}

struct cpu_sums {
	struct window *window;
	VECTOR(thread_id) threads;
	struct strip strips[MOST_WORKERS];
};

static void add_share_of_threads(void *context, size_t share)
{
	struct cpu_sums *sums = context;
	struct strip strip = sums->strips[share];
	struct strip *const on_cpu[LAYER_COUNT + 1] = {
		[LAYER_running] = &strip, [LAYER_spinning] = &strip};
	for (size_t i = share; i < sums->threads.count; i += MOST_WORKERS)
		add_thread(sums->window, sums->threads.items[i], on_cpu);
}

static void add_up_cpu_time(struct thread_rows *rows, struct window *window)
{
	struct cpu_sums sums = {window};
	vector_each(row, &rows->rows)
		if (row->thread &&
		    filters_admit_thread(window->profile, window->query, row->thread))
			vector_push(&sums.threads, row->thread);
	array_each(strip, sums.strips)
		*strip = strip_of(window, &rows->arena);
	stack_filter_judge_all(&window->stacks);
	parallel_each(MOST_WORKERS, add_share_of_threads, &sums);
	rows->cpu_time = strip_of(window, &rows->arena);
	array_each(strip, sums.strips)
		for (uint32_t column = 0; column < window->columns; column++)
			rows->cpu_time.time[column] += strip->time[column];
	vector_free(&sums.threads);
}

void thread_rows_init(struct thread_rows *rows, struct window *window, size_t first, size_t count)
{
	*rows = (struct thread_rows){0};
	list_rows(rows, window);
	add_up_cpu_time(rows, window);
	for (size_t index = first; index < rows->rows.count && index - first < count; index++)
		if (rows->rows.items[index].thread)
			draw_row(rows, window, &rows->rows.items[index]);
	if (window->profile->timeline)
		draw_critical_path(rows, window->profile->timeline);
}

void thread_rows_deinit(struct thread_rows *rows)
{
	vector_free(&rows->rows);
	vector_free(&rows->wakes);
	arena_deinit(&rows->arena);
}

struct moment moment_of(const struct profile *profile, thread_id thread, uint64_t instant,
			uint64_t tolerance)
{
	if (profile->timeline) {
		const struct segment *segment =
			line_before(&profile->timeline->threads.items[thread], instant + 1);
		if (segment && segment->activity != ACTIVITY_NONE)
			return (struct moment){layer_of(segment), segment->start,
					       segment_end(segment), segment->stack, segment};
		return (struct moment){LAYER_COUNT};
	}
	struct sample_range samples = samples_between(
		profile, KNOWN_cpu_time, thread, instant - MIN(tolerance, instant), UINT64_MAX);
	if (samples.first == samples.end ||
	    sample_start(profile, samples.first) > instant + tolerance)
		return (struct moment){LAYER_COUNT};
	return (struct moment){LAYER_running, sample_start(profile, samples.first),
			       samples.first->time, samples.first->stack};
}
