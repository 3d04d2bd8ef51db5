#include "query/devices/views.h"

#include "base/clock.h"
#include "query/stack_filter.h"
#include "query/stack_traits.h"
#include "query/task_choice.h"
#include "query/views.h"

static struct error *check_for_devices(const struct profile *profile)
{
	return profile_uses_devices(profile)
		       ? NULL
		       : error_remedy(error_new("this result has no work of a device"),
				      "write: attune collect offload -- PROGRAM");
}

struct error *selection_list_operations(const struct selection *selection, operation_list *list)
{
	const struct profile *profile = selection->profile;
	AUTO(stack_filter) struct stack_filter stacks = {0};
	TRY(stack_filter_init(&stacks, profile, selection->query));
	AUTO(task_choice) struct task_choice tasks;
	task_choice_init(&tasks, profile, selection->query);
	uint64_t begin = selection_begin_instant(selection);
	vector_each(operation, &profile->devices.operations) {
		struct task_stretch stretch =
			query_is_about_tasks(selection->query)
				? stretch_at(&tasks, operation->thread, operation->queued)
				: (struct task_stretch){.is_chosen = true};
		struct context context = context_of_operation(profile, operation);
		context.task = stretch.task;
		context.frame = stretch.frame;
		if (operation->start >= begin &&
		    operation->start < selection_end_instant(selection) && stretch.is_chosen &&
		    stack_filter_admits(&stacks, operation->stack) &&
		    filters_admit_context(profile, selection->query, &context))
			vector_push(list, operation);
	}
	return NULL;
}

struct place operation_issuer(const struct profile *profile, const struct operation *operation)
{
	return stack_owner_place(profile, profile->stacks.items[operation->stack].callers);
}

static void add_operation_cells(const struct profile *profile, const struct operation *operation,
				uint64_t total, struct table *table)
{
	struct place issuer = operation_issuer(profile, operation);
	table_add_number(table, operation->end - operation->start);
	table_add_percent(table, operation->end - operation->start, total);
	table_add_text(table, profile->subjects.items[operation->name].name);
	array_each(instant, ((const uint64_t[]){operation->queued, operation->submitted,
						operation->start, operation->end}))
		table_add_number(table, *instant - MIN(*instant, profile->start_time));
	table_add_number(table, operation->start - operation->queued);
	table_add_number(table, operation->bytes);
	table_add_text(table,
		       operation->sizes ? profile->subjects.items[operation->sizes].name : "");
	table_add_text(table, profile->functions.items[issuer.function].name);
	table_add_text(table, profile->files.items[issuer.file].path);
	table_add_number(table, issuer.line);
	table_add_text(table, profile->devices.queues.items[operation->queue].name);
	table_add_number(table, profile->threads.items[operation->thread].tid);
	table_add_text(table, operation->is_untimed ? "untimed" : "ended");
}

static int longest_first(const void *left, const void *right)
{
	const struct operation *a = *(const struct operation *const *)left,
			       *b = *(const struct operation *const *)right;
	return COMPARE(b->end - b->start, a->end - a->start) ?: COMPARE(a, b);
}

struct error *view_operations(const struct selection *selection, struct table *table)
{
	const struct profile *profile = selection->profile;
	const struct column columns[] = {
		{METRIC_DEVICE_TIME, "Device time", COLUMN_TIME, .is_duration = true},
		{METRIC_DEVICE_TIME "_percent", "%", COLUMN_PERCENT},
		{"kernel", "Kernel", COLUMN_TEXT},
		{"queued_time", "Queued", COLUMN_TIME, .is_hidden = true},
		{"submitted_time", "Submitted", COLUMN_TIME, .is_hidden = true},
		{"start_time", "Start", COLUMN_TIME},
		{"end_time", "End", COLUMN_TIME, .is_hidden = true},
		{METRIC_QUEUE_DELAY, "Queue delay", COLUMN_TIME, .is_duration = true,
		 .is_hidden = !metrics_find(&profile->metrics, METRIC_QUEUE_DELAY)},
		{METRIC_TRANSFERRED_BYTES, "Bytes", COLUMN_COUNT, .unit = UNIT_BYTES,
		 .is_hidden = !metrics_find(&profile->metrics, METRIC_TRANSFERRED_BYTES)},
		{"sizes", "Work items", COLUMN_TEXT, .is_detail = true},
		{"function", "Issued in", COLUMN_FUNCTION},
		{"source_file", "Source file", COLUMN_PATH, .is_hidden = true},
		{"source_line", "Line", COLUMN_NUMBER},
		{"queue", "Queue", COLUMN_TEXT, .is_detail = true},
		{"tid", "TID", COLUMN_NUMBER, .is_hidden = true},
		{"state", "State", COLUMN_TEXT, .is_hidden = true},
	};
	TRY(check_for_devices(profile));
	AUTO_VECTOR operation_list list = {0};
	TRY(selection_list_operations(selection, &list));
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = 1;
	uint64_t total = 0;
	vector_each(operation, &list)
		total += (*operation)->end - (*operation)->start;
	vector_sort(&list, longest_first);
	/* There may be millions. */
	size_t limit = selection->query->sort ? 0 : selection->query->limit;
	table->rows_omitted = limit && limit < list.count ? list.count - limit : 0;
	list.count -= table->rows_omitted;
	vector_each(operation, &list)
		add_operation_cells(profile, *operation, total, table);
	return view_sort_and_limit(selection->query, table);
}

struct error *view_devices(const struct selection *selection, struct table *table)
{
	TRY(check_for_devices(selection->profile));
	AUTO(device_totals) struct device_totals totals;
	device_totals_init(&totals, selection);
	table_add_column(table, (struct column){"device", "Device", COLUMN_TEXT});
	for (enum device_use use = 0; use < USE_COUNT; use++) {
		const struct series *series = device_use_series(use);
		table_add_column(table, (struct column){series->key, series->title, COLUMN_TIME,
							.is_duration = true});
		table_add_column(table, (struct column){arena_format(&table->arena, "%s_percent",
								     series->key),
							"% of elapsed", COLUMN_PERCENT,
							.is_hidden = use != USE_BUSY});
	}
	table->lead = 2;
	vector_each(total, &totals.by_device) {
		if (!total->time[USE_BUSY])
			continue;
		table_add_text(table, selection->profile->devices.devices
					      .items[total - totals.by_device.items]
					      .name);
		array_each(time, total->time) {
			table_add_number(table, *time);
			table_add_percent(table, *time, selection_elapsed_time(selection));
		}
	}
	table_sort(table, table->lead - 1);
	return view_sort_and_limit(selection->query, table);
}
