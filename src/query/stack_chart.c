#include "query/stack_chart.h"

#include "query/thread_rows.h"

enum {
	MOST_LEVELS = 128,
	MOST_BOXES = 6000
};

struct box {
	struct step step;
	uint32_t depth, first_column, end_column;
};

typedef VECTOR(struct box) box_list;

/* Returns whether some column holds more than the one stack that is shown for it. */
static bool find_boxes(struct window *window, thread_id thread, box_list *boxes, bool *is_cut)
{
	const struct profile *profile = window->profile;
	size_t open[MOST_LEVELS], open_count = 0;
	bool is_thinned = false;
	AUTO_VECTOR step_list path = {0};
	for (uint32_t column = 0; column < window->columns; column++) {
		uint64_t begin = window_edge(window, column), end = window_edge(window, column + 1);
		struct moment moment =
			moment_of(profile, thread, begin + (end - begin) / 2, (end - begin) / 2);
		struct sample_range samples =
			samples_between(profile, KNOWN_cpu_time, thread, begin, end);
		is_thinned |= samples.first && samples.end - samples.first > 1;
		path.count = 0;
		if (moment.stack && stack_filter_admits(&window->stacks, moment.stack))
			path_of_stack(profile, window->query, moment.stack, &path);
		if (window->query->folds_recursion)
			path_fold_recursion(profile, &path);
		*is_cut |= path.count > MOST_LEVELS;
		path.count = MIN(path.count, (size_t)MOST_LEVELS);
		size_t depth = 0;
		for (; depth < MIN(open_count, path.count) &&
		       step_function(profile, &boxes->items[open[depth]].step) ==
			       step_function(profile, &path.items[depth]);
		     depth++)
			boxes->items[open[depth]].end_column++;
		for (open_count = path.count; depth < path.count; depth++) {
			open[depth] = boxes->count;
			vector_push(boxes,
				    (struct box){path.items[depth], depth, column, column + 1});
		}
	}
	return is_thinned;
}

static int widest_first(const void *left, const void *right)
{
	const struct box *a = left, *b = right;
	return COMPARE(b->end_column - b->first_column, a->end_column - a->first_column)
		       ?: COMPARE(a->depth, b->depth);
}

void stack_chart_of(struct window *window, thread_id thread, struct table *table)
{
	static const struct column columns[] = {
		{"depth", "Depth", COLUMN_NUMBER}, {"start_time", "Start", COLUMN_TIME},
		{"end_time", "End", COLUMN_TIME},  {"function", "Function", COLUMN_FUNCTION},
		{"id", "Id", COLUMN_NUMBER},	   {"kind", "Kind", COLUMN_TEXT},
	};
	const struct profile *profile = window->profile;
	array_each(column, columns)
		table_add_column(table, *column);
	AUTO_VECTOR box_list boxes = {0};
	bool is_cut = false;
	if (find_boxes(window, thread, &boxes, &is_cut))
		table_add_note(table, "Zoom in to see every sample.");
	if (is_cut)
		table_add_note(table, "Only the outer %d frames are shown.", MOST_LEVELS);
	vector_sort(&boxes, widest_first);
	table->rows_omitted = boxes.count - MIN(boxes.count, (size_t)MOST_BOXES);
	boxes.count -= table->rows_omitted;
	vector_each(box, &boxes) {
		table_add_number(table, box->depth);
		table_add_number(table,
				 window_edge(window, box->first_column) - profile->start_time);
		table_add_number(table, window_edge(window, box->end_column) - profile->start_time);
		table_add_text(table, profile_function_at(profile, box->step.place)->name);
		table_add_number(table, step_function(profile, &box->step));
		table_add_text(table, code_kind_name(step_code_kind(profile, &box->step)));
	}
}
