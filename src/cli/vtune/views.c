/* The reports that are one of attune's tables, under other headings. */
#include "base/clock.h"
#include "base/text.h"
#include "cli/vtune/columns.h"
#include "cli/vtune/folders.h"
#include "query/loop_frames.h"
#include "reports/compare.h"

/* One of attune's tables, and what of it goes where in the sheet. */
struct projection {
	struct vtune_report *report;
	struct table ours;
	source_list amounts;
	text_list details;
};

static void projection_deinit(struct projection *projection)
{
	table_deinit(&projection->ours);
	vector_free(&projection->amounts);
	vector_free(&projection->details);
}

/* After the sheet's grouping columns. */
static struct error *project(struct projection *projection, view_function *view,
			     enum amounts_shown shown)
{
	struct vtune_report *report = projection->report;
	TRY(vtune_select(report));
	TRY(view(&report->selection, &projection->ours));
	vector_each(note, &projection->ours.notes)
		vtune_note(report->line, "%s", *note);
	TRY(add_amount_columns(report, &projection->ours, shown, &projection->amounts));
	add_detail_columns(report, &projection->details);
	return query_groups_by(&report->query, KEY_function) ? find_start_addresses(report) : NULL;
}

static const char *label_of(struct projection *projection, size_t row, const char *column)
{
	return label_in(projection->report, &projection->ours, row, column);
}

static void add_details(struct projection *projection, size_t row)
{
	vector_each(column, &projection->details)
		table_add_text(&projection->report->sheet, label_of(projection, row, *column));
}

static void finish_row(struct projection *projection, size_t row)
{
	add_amount_cells(&projection->report->sheet, &projection->ours, row, &projection->amounts);
	add_details(projection, row);
}

static bool has_amount(const struct projection *projection, size_t row)
{
	vector_each(source, &projection->amounts)
		if (projection->ours.columns.items[source->column].type != COLUMN_REAL &&
		    table_row(&projection->ours, row)[source->column].number)
			return true;
	return false;
}

struct error *vtune_hotspots(struct vtune_report *report)
{
	AUTO(projection) struct projection projection = {report};
	vector_each(key, &report->keys)
		sheet_add_text_column(&report->sheet, (*key)->title, true);
	report->query.ignores_stacks = query_is_of_contexts(&report->query);
	TRY(project(&projection, view_flat, SELF_AMOUNTS));
	for (size_t row = 0; row < table_row_count(&projection.ours); row++) {
		if (!has_amount(&projection, row))
			continue;
		vector_each(key, &report->keys)
			table_add_text(&report->sheet, label_of(&projection, row, (*key)->column));
		finish_row(&projection, row);
	}
	return NULL;
}

struct error *vtune_listing(struct vtune_report *report)
{
	static const char prefix[] = "function=";
	static const char *const of_lines[][2] = {
		{"Source Line", "source_line"}, {"Source", "source_text"}, {0}};
	static const char *const of_code[][2] = {{"Address", "address"},
						 {"Source Line", "source_line"},
						 {"Assembly", "instruction"},
						 {0}};
	const char *object = option_text(&report->line->arguments, "source-object");
	if (!text_starts_with(object, prefix))
		return error_remedy(error_new("attune cannot honour -source-object %s", object),
				    "write -source-object function=NAME");
	report->query.function = object + strlen(prefix);
	report->query.group_by.count = 0;
	const char *const(*labels)[2] = report->is_by_address ? of_code : of_lines;
	for (size_t i = 0; labels[i][0]; i++)
		sheet_add_text_column(&report->sheet, labels[i][0], true);
	AUTO(projection) struct projection projection = {report};
	TRY(project(&projection, report->is_by_address ? view_assembly : view_source,
		    SELF_AMOUNTS));
	for (size_t row = 0; row < table_row_count(&projection.ours); row++) {
		for (size_t i = 0; labels[i][0]; i++)
			table_add_text(&report->sheet, label_of(&projection, row, labels[i][1]));
		finish_row(&projection, row);
	}
	return NULL;
}

static size_t depth_of(const struct table *tree, size_t row)
{
	return row < table_row_count(tree) ? table_row(tree, row)[0].number : 0;
}

static void add_total_row(struct projection *projection)
{
	struct table *sheet = &projection->report->sheet;
	const struct table *tree = &projection->ours;
	table_add_text(sheet, "Total");
	vector_each(source, &projection->amounts) {
		bool is_total = text_ends_with(tree->columns.items[source->column].key, "_total");
		double sum = 0;
		for (size_t row = 0; is_total && row < table_row_count(tree); row++)
			sum += depth_of(tree, row)
				       ? 0
				       : (double)table_row(tree, row)[source->column].number;
		table_add_real(sheet, sum * source->scale);
	}
	vector_each(column, &projection->details)
		table_add_text(sheet, text_equal(*column, "start_address") ? "0" : THEIR_UNKNOWN);
}

struct error *vtune_top_down(struct vtune_report *report)
{
	struct table *sheet = &report->sheet;
	sheet->shape = TABLE_TREE;
	sheet_add_text_column(sheet, "Function Stack", true);
	/* Or a stack that only waits would be no row. */
	if (report->profile->timeline)
		report->query.metric = known_metric_key(KNOWN_wall_time);
	AUTO(projection) struct projection projection = {report};
	TRY(project(&projection, view_top_down, SELF_AND_TOTAL_AMOUNTS));
	add_total_row(&projection);
	for (size_t row = 0; row < table_row_count(&projection.ours); row++) {
		table_add_text(sheet, arena_format(&sheet->arena, "%*s%s",
						   (int)depth_of(&projection.ours, row) + 1, "",
						   label_of(&projection, row, "function")));
		finish_row(&projection, row);
	}
	return NULL;
}

/* `path` runs from a function up to a root. Only its first caller has the stack's amount. */
static void add_call_stack(struct projection *projection, const size_t *path, size_t depth,
			   double amount)
{
	struct table *sheet = &projection->report->sheet;
	for (size_t i = 1; i < depth; i++) {
		table_add_text(sheet, "");
		table_add_text(sheet, label_of(projection, path[i], "function"));
		table_add_real(sheet, i == 1 ? amount : 0);
		add_details(projection, path[i]);
	}
	sheet_add_blank_row(sheet);
}

struct error *vtune_call_stacks(struct vtune_report *report)
{
	report->sheet.shape = TABLE_TREE;
	sheet_add_text_column(&report->sheet, "Function", true);
	sheet_add_text_column(&report->sheet, "Function Stack", true);
	AUTO(projection) struct projection projection = {report};
	TRY(project(&projection, view_bottom_up, LEADING_AMOUNT));
	const struct table *tree = &projection.ours;
	struct amount_source source = projection.amounts.items[0];
	size_t count = table_row_count(tree);
	/* What is left of a node without its callers is of the stack that ends there. */
	AUTO_FREE uint64_t *left = must_calloc(count + 1, sizeof(*left));
	AUTO_FREE size_t *path = must_calloc(count + 1, sizeof(*path));
	for (size_t row = 0; row < count; row++) {
		size_t depth = depth_of(tree, row);
		left[path[depth] = row] = table_row(tree, row)[source.column].number;
		if (depth)
			left[path[depth - 1]] -= left[row];
	}
	for (size_t row = 0; row < count; row++) {
		size_t depth = depth_of(tree, row);
		path[depth] = row;
		if (!depth) {
			table_add_text(&report->sheet, label_of(&projection, row, "function"));
			table_add_text(&report->sheet, "");
			finish_row(&projection, row);
		}
		if (left[row] && (depth || !depth_of(tree, row + 1)))
			add_call_stack(&projection, path, depth + 1,
				       (double)left[row] * source.scale);
	}
	return NULL;
}

struct error *vtune_timeline(struct vtune_report *report)
{
	enum {
		MOST_BINS = 10000
	};
	const char *typed = vtune_report_knob(report->line, "bin-count") ?: "30";
	char *rest;
	uint64_t count = strtoull(typed, &rest, 10);
	if (*rest || !count || count > MOST_BINS)
		return error_remedy(error_usage("'%s' is no bin-count", typed), "give 1 to %d",
				    MOST_BINS);
	TRY(profile_require_times(report->profile));
	report->query.metric = METRIC_CPU_TIME;
	report->query.ignores_stacks = true;
	TRY(vtune_select(report));
	struct table *sheet = &report->sheet;
	sheet_add_text_column(sheet, "timeBin", true);
	array_each(title,
		   ((const char *const[]){"Bin Start Time", "Bin End Time", "CPU Time:Self"}))
		sheet_add_real_column(sheet, *title, UNIT_OF_RATIO);
	uint64_t begin = selection_begin(&report->selection);
	uint64_t length = MAX(selection_elapsed_time(&report->selection), count);
	for (uint64_t bin = 0; bin < count; bin++) {
		struct query query = report->query;
		query.begin = begin + length * bin / count;
		query.end = bin + 1 < count ? begin + length * (bin + 1) / count : query.end;
		AUTO(selection) struct selection selection = {0};
		TRY(selection_init(&selection, report->profile, &query));
		table_add_text(sheet, arena_format(&sheet->arena, "%zu", (size_t)bin));
		table_add_real(sheet, ns_to_seconds(query.begin));
		table_add_real(sheet, ns_to_seconds(query.end ?: begin + length));
		table_add_real(sheet, ns_to_seconds(selection.totals[KNOWN_cpu_time]));
	}
	return NULL;
}

static void project_comparison(struct vtune_report *report,
			       const struct comparison_report *compared)
{
	static const char *const amounts[][2] = {
		{"Result 1", "after"}, {"Result 2", "before"}, {"Difference", "change"}};
	struct table *sheet = &report->sheet;
	const struct table *ours = &compared->table;
	const struct metric *metric = &compared->comparison.metric;
	size_t labels = table_find_column(ours, "before");
	AUTO_VECTOR source_list sources = {0};
	for (size_t i = 0; i < labels; i++) {
		const char *title = ours->columns.items[i].title;
		vector_each(key, &report->keys)
			title = text_equal(key_name((*key)->ours), ours->columns.items[i].key)
					? (*key)->title
					: title;
		sheet_add_text_column(sheet, title, true);
	}
	array_each(amount, amounts) {
		sheet_add_real_column(sheet,
				      arena_format(&sheet->arena, "%s:%s", (*amount)[0],
						   vtune_metric_title(metric, false, &sheet->arena)
							   ?: metric->title),
				      metric_column_type(metric) == COLUMN_TIME ? UNIT_SECONDS
										: UNIT_OF_COUNT);
		vector_push(&sources,
			    (struct amount_source){table_find_column(ours, (*amount)[1]), 1});
	}
	for (size_t row = 1; row < table_row_count(ours); row++) {
		for (size_t i = 0; i < labels; i++) {
			const char *key = ours->columns.items[i].key;
			table_add_text(sheet, text_equal(key, "thread")
						      ? arena_strdup(&sheet->arena,
								     table_row(ours, row)[i].text)
						      : label_in(report, ours, row, key));
		}
		add_amount_cells(sheet, ours, row, &sources);
	}
}

/* The result that is open is the second, which is taken from the first. */
struct error *vtune_difference(struct vtune_report *report)
{
	struct vtune_line *line = report->line;
	const char *folder = NULL;
	vector_each(option, &line->arguments.options)
		if (!folder && text_equal(option->spec->name, "result-dir"))
			TRY(vtune_find_folder(line, option->value, &folder));
	vector_each(key, &report->keys)
		if (text_ends_with((*key)->name, "-id") || text_ends_with((*key)->name, "-path") ||
		    text_ends_with((*key)->name, "-address"))
			return error_remedy(
				error_new("attune cannot honour -group-by %s for two results",
					  (*key)->name),
				"ids, paths and addresses differ between runs; group by a name");
	AUTO(result) struct result first = {0};
	TRY(result_open(&first, folder));
	TRY(profile_show_loops(&first.profile, report->profile->loop_mode));
	struct compared_run runs[] = {{report->profile, report->result.folder, SIDE_BEFORE},
				      {&first.profile, folder, SIDE_AFTER}};
	run_list list = {runs, ARRAY_SIZE(runs)};
	AUTO(comparison_report) struct comparison_report compared = {0};
	TRY(comparison_report_prepare(&compared, &list, &report->query, false));
	project_comparison(report, &compared);
	vector_each(note, &compared.table.notes)
		vtune_note(line, "%s", *note);
	return NULL;
}
