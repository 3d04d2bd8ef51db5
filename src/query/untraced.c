#include "query/marks.h"
#include "query/views.h"

static void add_row(void *context, const struct profile *profile, const struct event *event)
{
	struct table *table = context;
	const struct profile_function *function =
		profile_function_at(profile, profile->stacks.items[event->stack].first_place);
	table_add_text(table, event->stack ? function->name : "");
	table_add_text(table, profile->modules.items[function->module].name);
	table_add_text(table, event->flags & EVENT_ONLY_COUNTED ? "time" : "all");
	table_add_text(table, profile->subjects.items[event->subject].name);
}

struct error *view_untraced(const struct selection *selection, struct table *table)
{
	static const struct column columns[] = {
		{"function", "Function", COLUMN_FUNCTION},
		{"module", "Module", COLUMN_TEXT, .is_detail = true},
		{"missing", "Missing", COLUMN_TEXT},
		{"reason", "Reason", COLUMN_TEXT},
	};
	if (selection->profile->is_sampled || profile_is_imported(selection->profile))
		return error_remedy(error_new("this result is of samples, and nothing was traced"),
				    "this report is for: attune collect call-graph");
	array_each(column, columns)
		table_add_column(table, *column);
	profile_visit_markers(selection->profile, SERIES_UNTRACED, add_row, table);
	table_sort(table, 0);
	table_sort(table, 2);
	if (!table_row_count(table))
		table_add_note(table, "All that was chosen was traced.");
	return view_sort_and_limit(selection->query, table);
}
