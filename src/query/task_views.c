#include "query/task_views.h"

#include "query/task_choice.h"
#include "query/views.h"

static int shortest_first(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

void durations_list_init(struct durations_list *list, const struct selection *selection)
{
	const struct task_index *index = &selection->profile->tasks;
	AUTO(task_choice) struct task_choice choice;
	task_choice_init(&choice, selection->profile, selection->query);
	AUTO(map) struct map number_by_name = {0};
	*list = (struct durations_list){0};
	vector_each(instance, &index->instances) {
		if (!task_choice_admits(&choice, instance))
			continue;
		subject_id name = instance_name(index, instance);
		if (!map_get(&number_by_name, name)) {
			vector_push(list, (struct durations){instance->kind, name});
			map_put(&number_by_name, name, list->count);
		}
		struct durations *durations = &list->items[map_get(&number_by_name, name) - 1];
		durations->total += instance->event->duration;
		if (instance->event->flags & EVENT_UNFINISHED)
			durations->unfinished++;
		else
			vector_push(&durations->finished, instance->event->duration);
	}
	vector_each(durations, list)
		vector_sort(&durations->finished, shortest_first);
}

void durations_list_deinit(struct durations_list *list)
{
	vector_each(durations, list)
		vector_free(&durations->finished);
	vector_free(list);
}

uint64_t durations_percentile(const struct durations *durations, unsigned percent)
{
	size_t rank = (durations->finished.count * percent + 99) / 100;
	return durations->finished.count ? durations->finished.items[rank - (rank > 0)] : 0;
}

struct error *check_for_tasks(const struct selection *selection)
{
	if (!selection->profile->tasks.instances.count)
		return error_remedy(error_new("this result has no tasks"),
				    "mark them in a program that attune launches, with attune.h, "
				    "its bindings, or Intel's ITT");
	for (enum query_key key = 0; key_is_of_code(key); key++)
		if (query_uses(selection->query, key) || selection->query->focus)
			return error_remedy(error_usage("a task has no stack to filter by"),
					    "use: attune report hotspots --group-by task");
	return NULL;
}

struct error *durations_list_tabulate(const struct durations_list *list,
				      const struct selection *selection, struct table *table)
{
	static const struct column columns[] = {
		{"task", "Task", COLUMN_TEXT},
		{"kind", "Kind", COLUMN_TEXT, .is_detail = true},
		{METRIC_TASK_TIME, "Total", COLUMN_TIME, .is_duration = true},
		{METRIC_TASK_TIME "_percent", "% of elapsed", COLUMN_PERCENT},
		{METRIC_TASK_COUNT, "Count", COLUMN_COUNT, .unit = "tasks"},
		{"unfinished", "Open", COLUMN_COUNT, .unit = "tasks", .is_aside = true},
		{"min_time", "Min", COLUMN_TIME, .is_duration = true, .is_hidden = true},
		{"p50_time", "Median", COLUMN_TIME, .is_duration = true},
		{"p90_time", "p90", COLUMN_TIME, .is_duration = true},
		{"p99_time", "p99", COLUMN_TIME, .is_duration = true},
		{"max_time", "Max", COLUMN_TIME, .is_duration = true},
	};
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = 3;
	vector_each(durations, list) {
		table_add_text(table, selection->profile->subjects.items[durations->name].name);
		table_add_text(table, instance_kind_name(durations->kind));
		table_add_number(table, durations->total);
		table_add_percent(table, durations->total, selection_elapsed_time(selection));
		table_add_number(table, durations->finished.count + durations->unfinished);
		table_add_number(table, durations->unfinished);
		array_each(percent, ((const unsigned[]){0, 50, 90, 99, 100}))
			table_add_number(table, durations_percentile(durations, *percent));
	}
	table_sort(table, table->lead - 1);
	return view_sort_and_limit(selection->query, table);
}

struct error *view_tasks(const struct selection *selection, struct table *table)
{
	TRY(check_for_tasks(selection));
	AUTO(durations_list) struct durations_list list;
	durations_list_init(&list, selection);
	return durations_list_tabulate(&list, selection, table);
}

struct error *view_task_instances(const struct selection *selection, struct table *table)
{
	static const struct column columns[] = {
		{"duration", "Duration", COLUMN_TIME, .is_duration = true},
		{"duration_percent", "%", COLUMN_PERCENT},
		{"start_time", "Start", COLUMN_TIME},
		{"task", "Task", COLUMN_TEXT},
		{"kind", "Kind", COLUMN_TEXT, .is_hidden = true},
		{"state", "State", COLUMN_TEXT, .is_hidden = true},
		{"thread", "Thread", COLUMN_TEXT, .is_detail = true},
		{"tid", "TID", COLUMN_NUMBER},
		{"metadata", "Metadata", COLUMN_TEXT},
	};
	TRY(check_for_tasks(selection));
	const struct profile *profile = selection->profile;
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = 1;
	AUTO(task_choice) struct task_choice choice;
	task_choice_init(&choice, profile, selection->query);
	AUTO_VECTOR VECTOR(const struct instance *) shown = {0};
	uint64_t total = 0;
	vector_each(instance, &profile->tasks.instances)
		if (task_choice_names(&choice, instance) && task_choice_admits(&choice, instance))
			total += (*vector_push(&shown, instance))->event->duration;
	vector_each(item, &shown) {
		const struct instance *instance = *item;
		const struct event *event = instance->event;
		table_add_number(table, event->duration);
		table_add_percent(table, event->duration, total);
		table_add_number(table, event->time - MIN(event->time, profile->start_time));
		table_add_text(
			table,
			profile->subjects.items[instance_name(&profile->tasks, instance)].name);
		table_add_text(table, instance_kind_name(instance->kind));
		table_add_text(table, event->flags & EVENT_UNFINISHED ? "open" : "ended");
		table_add_text(table, profile->threads.items[event->thread].name);
		table_add_number(table, profile->threads.items[event->thread].tid);
		table_add_text(table, instance->metadata
					      ? profile->subjects.items[instance->metadata].name
					      : "");
	}
	table_sort(table, 0);
	return view_sort_and_limit(selection->query, table);
}
