#include "query/gc_pauses.h"

#include "query/marks.h"
#include "query/views.h"

/* How many pauses of other processes may lie between an instant and the pause that it is in. */
enum {
	MOST_OVERLAPPING = 64
};

static void add_pause(void *context, const struct profile *profile, const struct event *event)
{
	uint64_t start = MAX(event->time, profile->start_time), end = event->time + event->duration;
	if (end > start)
		vector_push((gc_pause_list *)context,
			    (struct profile_gc_pause){
				    start, end, profile->subjects.items[event->subject].name,
				    event->thread, event->flags & EVENT_ESTIMATED});
}

static int by_start(const void *left, const void *right)
{
	const struct profile_gc_pause *a = left, *b = right;
	return COMPARE(a->start, b->start);
}

void gc_pauses_read(const struct profile *profile, gc_pause_list *pauses)
{
	profile_visit_markers(profile, SERIES_GC_PAUSES, add_pause, pauses);
	vector_sort(pauses, by_start);
}

const struct profile_gc_pause *gc_pause_at(const struct profile *profile, process_id process,
					   uint64_t instant)
{
	const struct profile_gc_pause *last = vector_floor(&profile->gc_pauses, start, instant);
	for (ptrdiff_t back = 0;
	     last && back < MOST_OVERLAPPING && back <= last - profile->gc_pauses.items; back++)
		if (profile->threads.items[last[-back].thread].process == process)
			return instant < last[-back].end ? last - back : NULL;
	return NULL;
}

/* How much of it the selection has. */
static uint64_t selected_time(const struct selection *selection,
			      const struct profile_gc_pause *pause)
{
	return filters_admit_process(selection->profile, selection->query, pause->thread)
		       ? selection_overlap(selection, pause->start, pause->end)
		       : 0;
}

struct gc_totals gc_totals_of(const struct selection *selection)
{
	struct gc_totals totals = {0};
	vector_each(pause, &selection->profile->gc_pauses) {
		uint64_t time = selected_time(selection, pause);
		totals = (struct gc_totals){totals.count + (time > 0), totals.time + time,
					    MAX(totals.longest, time)};
	}
	return totals;
}

struct error *view_gc_pauses(const struct selection *selection, struct table *table)
{
	static const struct column columns[] = {
		{"duration", "Duration", COLUMN_TIME}, {"duration_percent", "%", COLUMN_PERCENT},
		{"start_time", "Start", COLUMN_TIME},  {"collector", "Collector", COLUMN_TEXT},
		{"timing", "Timing", COLUMN_TEXT},     {"process", "Process", COLUMN_TEXT},
		{"pid", "PID", COLUMN_NUMBER},
	};
	const struct profile *profile = selection->profile;
	if (!profile->gc_pauses.count)
		return error_remedy(error_new("this result has no GC pauses"),
				    "they are recorded for a JVM or .NET process that collects "
				    "garbage during the run");
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = 1;
	uint64_t total = gc_totals_of(selection).time;
	vector_each(pause, &profile->gc_pauses) {
		const struct profile_process *process =
			&profile->processes.items[profile->threads.items[pause->thread].process];
		uint64_t time = selected_time(selection, pause);
		if (!time)
			continue;
		table_add_number(table, time);
		table_add_percent(table, time, total);
		table_add_number(table, pause->start - profile->start_time);
		table_add_text(table, pause->name);
		table_add_text(table, pause->is_estimated ? "estimated" : "exact");
		table_add_text(table, process->name);
		table_add_number(table, process->pid);
	}
	table_sort(table, 0);
	return view_sort_and_limit(selection->query, table);
}
