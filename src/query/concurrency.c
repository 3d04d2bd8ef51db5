#include "query/concurrency.h"

#include "base/clock.h"
#include "query/views.h"

/* Percent of the usable CPUs: busy ones for the first two, and runnable threads for the last. */
enum {
	POOR_UP_TO = 50,
	OK_UP_TO = 85,
	OVER_ABOVE = 115,
};

/* Successive changes are of different threads, whose segments lie far apart. */
enum {
	CHANGES_AHEAD = 16
};

const char *band_name(enum band band)
{
	static const char *const names[BAND_COUNT] = {"Idle", "Poor", "Ok", "Ideal", "Over"};
	return names[band];
}

static enum band band_of(const struct stretch *stretch, uint64_t cpus)
{
	uint64_t busy = stretch->busy * UINT64_C(100);
	return stretch->runnable * UINT64_C(100) > cpus * OVER_ABOVE ? BAND_OVER
	       : !busy						     ? BAND_IDLE
	       : busy <= cpus * POOR_UP_TO			     ? BAND_POOR
	       : busy <= cpus * OK_UP_TO			     ? BAND_OK
								     : BAND_IDEAL;
}

struct error *concurrency_check(const struct selection *selection)
{
	TRY(profile_require_waits(selection->profile));
	bool is_of_threads = !selection->query->focus && !selection->query->function;
	vector_each(filter, &selection->query->filters)
		is_of_threads &= key_is_of_thread(filter->key);
	return is_of_threads
		       ? NULL
		       : error_remedy(error_usage("concurrency is of threads, not of code or of "
						  "single waits"),
				      "filter by thread, process, host, rank or time");
}

/* `sign` is 1 or -1. */
static void count(struct stretch *stretch, uint32_t *alive, const struct timeline *timeline,
		  thread_id thread, const struct segment *segment, int sign)
{
	*alive += sign * (segment->activity != ACTIVITY_NONE);
	stretch->busy += sign * segment_works(segment);
	stretch->runnable += sign * (segment->activity <= ACTIVITY_PREEMPTED);
	stretch->preempted += sign * (segment->activity == ACTIVITY_PREEMPTED);
	stretch->waiting += sign * (segment->activity == ACTIVITY_WAITING);
	if (segment_works(segment) && !timeline->threads.items[thread].is_idle) {
		stretch->busy_workers += sign;
		stretch->lone_worker ^= thread;
	}
}

void concurrency_sweep(const struct selection *selection,
		       void (*visit)(void *context, const struct stretch *stretch), void *context)
{
	const struct profile *profile = selection->profile;
	const struct timeline *timeline = profile->timeline;
	AUTO_FREE bool *is_selected = must_calloc(profile->threads.count, sizeof(bool));
	for (thread_id id = 1; id < profile->threads.count; id++)
		is_selected[id] = filters_admit_thread(profile, selection->query, id);
	uint64_t end = MIN(selection_end_instant(selection), timeline->end);
	struct stretch stretch = {selection_begin_instant(selection)};
	uint32_t alive = 0;
	vector_each(change, &timeline->changes) {
		if (change + CHANGES_AHEAD <= vector_last(&timeline->changes))
			__builtin_prefetch(change_segment(timeline, change + CHANGES_AHEAD) - 1);
		if (!is_selected[change->thread])
			continue;
		stretch.end = MIN(change->time, end);
		if (stretch.end > stretch.start && alive)
			visit(context, &stretch);
		stretch.start = MAX(stretch.start, stretch.end);
		const struct segment *segment = change_segment(timeline, change);
		if (change->segment)
			count(&stretch, &alive, timeline, change->thread, segment - 1, -1);
		count(&stretch, &alive, timeline, change->thread, segment, 1);
	}
}

static void add_to_bands(void *context, const struct stretch *stretch)
{
	struct concurrency *sums = context;
	uint64_t length = stretch->end - stretch->start;
	enum band band = band_of(stretch, sums->cpus);
	sums->elapsed += length;
	sums->busy_time += length * stretch->busy;
	sums->time[band] += length;
	sums->wait_time[band] += length * stretch->waiting;
	sums->most_runnable = MAX(sums->most_runnable, stretch->runnable);
}

struct concurrency concurrency_of(const struct selection *selection)
{
	struct concurrency sums = {.cpus = selection->profile->timeline->cpus};
	concurrency_sweep(selection, add_to_bands, &sums);
	return sums;
}

struct poor_stretch {
	uint64_t start, end, time_before;
};

struct poor_stretches {
	struct poor_stretch *items;
	size_t count, capacity;
	uint64_t cpus, time;
};

static void add_if_poor(void *context, const struct stretch *stretch)
{
	struct poor_stretches *poor = context;
	if (band_of(stretch, poor->cpus) > BAND_POOR)
		return;
	vector_push(poor, (struct poor_stretch){stretch->start, stretch->end, poor->time});
	poor->time += stretch->end - stretch->start;
}

static uint64_t poor_time_until(const struct poor_stretches *poor, uint64_t instant)
{
	const struct poor_stretch *last = vector_floor(poor, start, instant);
	return last ? last->time_before + MIN(instant, last->end) - last->start : 0;
}

void concurrency_add_waits(const struct selection *selection, struct object_waits *waits)
{
	const struct profile *profile = selection->profile;
	AUTO_VECTOR struct poor_stretches poor = {.cpus = profile->timeline->cpus};
	concurrency_sweep(selection, add_if_poor, &poor);
	uint64_t begin = selection_begin_instant(selection), end = selection_end_instant(selection);
	for (thread_id id = 1; id < profile->threads.count; id++) {
		if (!filters_admit_thread(profile, selection->query, id))
			continue;
		segments_between(segment, &profile->timeline->threads.items[id], begin, end) {
			if (segment->activity != ACTIVITY_WAITING ||
			    (segment->flags & SEGMENT_IS_IDLE))
				continue;
			uint64_t first = MAX(segment->start, begin),
				 last = MIN(segment_end(segment), end);
			struct object_waits *own = &waits[segment->subject];
			own->time += last - first;
			own->count++;
			own->poor_time +=
				poor_time_until(&poor, last) - poor_time_until(&poor, first);
		}
	}
}

struct bar {
	uint64_t time, wait_time;
};

struct histogram {
	struct concurrency sums;
	VECTOR(struct bar) bars[BAND_COUNT]; /* by the number of busy CPUs */
};

static void add_to_histogram(void *context, const struct stretch *stretch)
{
	struct histogram *histogram = context;
	add_to_bands(&histogram->sums, stretch);
	__auto_type bars = &histogram->bars[band_of(stretch, histogram->sums.cpus)];
	vector_extend_to(bars, stretch->busy + 1);
	bars->items[stretch->busy].time += stretch->end - stretch->start;
	bars->items[stretch->busy].wait_time += (stretch->end - stretch->start) * stretch->waiting;
}

static void describe_bands(const struct concurrency *sums, struct table *table)
{
	AUTO(buffer) struct buffer bands = {0};
	for (enum band band = 0; band < BAND_COUNT; band++)
		put_format(&bands, "%s%s %.3f s (%.3f s)", band ? ", " : "", band_name(band),
			   ns_to_seconds(sums->time[band]), ns_to_seconds(sums->wait_time[band]));
	table_add_note(table,
		       "On average %.2f of %u usable CPUs were busy. Elapsed time by band, with "
		       "the wait time in it: %s.",
		       average_busy_cpus(sums), sums->cpus, buffer_text(&bands));
}

struct error *view_concurrency(const struct selection *selection, struct table *table)
{
	static const struct column columns[] = {
		{"busy_cpus", "Busy CPUs", COLUMN_NUMBER},
		{"band", "Band", COLUMN_TEXT},
		{"elapsed_time", "Elapsed", COLUMN_TIME},
		{"elapsed_time_percent", "Elapsed %", COLUMN_PERCENT},
		{"wait_time", "Wait time", COLUMN_TIME},
	};
	TRY(concurrency_check(selection));
	struct histogram histogram = {.sums.cpus = selection->profile->timeline->cpus};
	concurrency_sweep(selection, add_to_histogram, &histogram);
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = table_find_column(table, "elapsed_time_percent");
	for (enum band band = 0; band < BAND_COUNT; band++) {
		vector_each(bar, &histogram.bars[band]) {
			if (!bar->time)
				continue;
			table_add_number(table, bar - histogram.bars[band].items);
			table_add_text(table, band_name(band));
			table_add_number(table, bar->time);
			table_add_percent(table, bar->time, histogram.sums.elapsed);
			table_add_number(table, bar->wait_time);
		}
		vector_free(&histogram.bars[band]);
	}
	describe_bands(&histogram.sums, table);
	return view_sort_and_limit(selection->query, table);
}
