#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/plan.h"
#include "query/lanes.h"
#include "query/thread_rows.h"
#include "query/views.h"

enum {
	MOST_ROWS = 20000,
	SHORTEST_ROW = 10 * NS_PER_MS
};

/* One for each reading of the counters. */
static uint32_t count_rows(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	uint64_t period = MAX(profile->parts.items[0].part->facts[FACT_interval_requested].number *
				      INTERVALS_PER_READING,
			      (uint64_t)SHORTEST_ROW);
	uint64_t rows = (selection_elapsed_time(selection) + period - 1) / period;
	rows = MIN(rows, (uint64_t)MOST_ROWS);
	return MIN(rows, selection->query->limit ?: SIZE_MAX);
}

static void add_columns(const struct lanes *lanes, bool has_cpu_time, struct table *table)
{
	static const struct column columns[] = {{"start_time", "Start", COLUMN_TIME},
						{"duration", "Duration", COLUMN_TIME},
						{METRIC_CPU_TIME, "CPU time", COLUMN_TIME},
						{METRIC_CPU_TIME "_percent", "%", COLUMN_PERCENT}};
	for (size_t i = 0; i < (has_cpu_time ? ARRAY_SIZE(columns) : 2); i++)
		table_add_column(table, columns[i]);
	table->lead = table->columns.count - 1;
	struct arena *arena = &table->arena;
	vector_each(lane, &lanes->list)
		if (lane->readings)
			table_add_column(table,
					 (struct column){text_made_valid(arena, lane->series->key),
							 arena_strdup(arena, lane->title),
							 COLUMN_REAL,
							 .unit = arena_strdup(arena, lane->unit),
							 .is_level = lane->is_level});
}

/* Counts stay whole, and add up to their total. */
static double amount_in(const struct lane *lane, uint32_t row, double *before)
{
	struct lane_reading reading = lane->readings[row];
	if (!reading.time || lane->is_level || text_equal(lane->unit, UNIT_SECONDS))
		return reading.time ? reading.value : NAN;
	double whole = round(*before + reading.value) - round(*before);
	*before += reading.value;
	return whole;
}

struct error *view_over_time(const struct selection *selection, struct table *table)
{
	if (query_is_about_tasks(selection->query))
		return error_remedy(
			error_usage("the timeline does not follow tasks or frames"),
			"'attune report task-instances' gives their times, for --time-filter");
	struct query query = *selection->query;
	uint64_t elapsed = selection->profile->end_time - selection->profile->start_time;
	query.end = query.end < elapsed ? query.end : 0;
	uint32_t count = count_rows(selection);
	AUTO(window) struct window window = {0};
	TRY(window_init(&window, selection->profile, &query, count ?: 1));
	AUTO(thread_rows) struct thread_rows threads;
	thread_rows_init(&threads, &window, 0, 0);
	AUTO(lanes) struct lanes lanes;
	lanes_init(&lanes, &window);
	table->shape = query.sort ? TABLE_FLAT : TABLE_OVER_TIME;
	bool has_cpu_time = selection->profile->has_cpu_time;
	add_columns(&lanes, has_cpu_time, table);
	double *sums = ARENA_NEW(&lanes.arena, double, lanes.list.count);
	for (uint32_t row = 0; row < count; row++) {
		table_add_number(table, window_edge(&window, row) - selection->profile->start_time);
		table_add_number(table, window_edge(&window, row + 1) - window_edge(&window, row));
		if (has_cpu_time) {
			table_add_number(table, threads.cpu_time.time[row]);
			table_add_percent(table, threads.cpu_time.time[row],
					  selection->totals[KNOWN_cpu_time]);
		}
		vector_each(lane, &lanes.list)
			if (lane->readings)
				table_add_real(table, amount_in(lane, row,
								&sums[lane - lanes.list.items]));
	}
	if ((query.filters.count || query.focus) && table->columns.count > table->lead + 1)
		table_add_note(table,
			       has_cpu_time
				       ? "Only the CPU time follows --filter and --focus."
				       : "These amounts follow no filter but that of a process.");
	return view_sort_and_limit(&query, table);
}
