#include "analyses/summary.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/vtune/columns.h"
#include "reports/display.h"

enum {
	TOP_ROWS = 5,
	INDENT = 4,
	ADVICE_WIDTH = 80,
};

struct page {
	struct vtune_report *report;
	FILE *out;
	struct summary summary;
	struct arena arena;
};

static void page_deinit(struct page *page)
{
	summary_deinit(&page->summary);
	arena_deinit(&page->arena);
}

/* `value` is NULL for a heading. */
static void write_line(struct page *page, int level, const char *name, const char *value)
{
	const struct sheet_style *style = &page->report->style;
	if (!style->delimiter) {
		fprintf(page->out, "%s%*s%s%s%s\n", value ? "" : "\n", level * INDENT, "",
			text_printable(&page->arena, name), value ? ": " : "",
			text_printable(&page->arena, value ?: ""));
		return;
	}
	fprintf(page->out, "%d%s", level, style->delimiter);
	sheet_write_cell(page->out, name, style);
	fputs(style->delimiter, page->out);
	sheet_write_cell(page->out, value ?: "", style);
	fputc('\n', page->out);
}

static void write_figure(struct page *page, int level, const char *name, const char *key)
{
	const struct sheet_style *style = &page->report->style;
	vector_each(figure, &page->summary.figures) {
		if (!text_equal(figure->key, key))
			continue;
		union cell value = figure->value;
		bool is_time = figure->type == COLUMN_TIME, is_real = figure->type == COLUMN_REAL;
		double real = is_real	? value.real
			      : is_time ? ns_to_seconds(value.number)
					: (double)value.number;
		write_line(page, level, name,
			   figure->type == COLUMN_TEXT ? value.text
						       : sheet_real_text(real,
									 is_time   ? UNIT_SECONDS
									 : is_real ? UNIT_OF_RATIO
										   : UNIT_OF_COUNT,
									 style, &page->arena));
		return;
	}
}

static void write_pipeline(struct page *page)
{
	vector_each(ratio, &page->report->profile->ratios) {
		const union cell *value = summary_figure(&page->summary, ratio->key);
		if (ratio->node == NODE_COUNT || !value)
			continue;
		int level = 0;
		for (enum pipeline_node node = ratio->node; node != NODE_COUNT;
		     node = pipeline_node(node)->parent)
			level++;
		write_line(page, level,
			   arena_format(&page->arena, "%s%s",
					vtune_node_title(ratio->node, &page->arena),
					core_kind(ratio->core_kind)->title),
			   sheet_real_text(value->real, UNIT_PERCENT, &page->report->style,
					   &page->arena));
	}
}

static void write_figures(struct page *page)
{
	const struct selection *selection = &page->report->selection;
	write_figure(page, 0, "Elapsed Time", "elapsed_time");
	selection_each_metric(index, selection) {
		const struct metric *metric = &selection->profile->metrics.items[index];
		const char *title = vtune_metric_title(metric, false, &page->arena);
		const char *colon = title && index < KNOWN_wait_time ? strchr(title, ':') : NULL;
		if (title)
			write_figure(page, colon ? 2 : 1, colon ? colon + 1 : title, metric->key);
	}
	write_figure(page, 1, "CPI Rate", RATIO_CPI);
	write_pipeline(page);
	write_figure(page, 1, "Total Thread Count", "threads");
	write_line(page, 1, "Paused Time",
		   sheet_real_text(ns_to_seconds(profile_sum(selection->profile, FACT_paused_time)),
				   UNIT_SECONDS, &page->report->style, &page->arena));
}

static void write_advice(struct page *page)
{
	if (page->report->style.delimiter ||
	    text_equal(vtune_report_knob(page->report->line, "show-issues") ?: "", "false"))
		return;
	vector_each(finding, &page->summary.findings.list) {
		AUTO_FREE char *text = NULL;
		size_t size;
		FILE *wrapped = must_have(open_memstream(&text, &size));
		display_paragraph(
			&(struct display){wrapped, ADVICE_WIDTH, .wraps = true}, TONE_PLAIN, "",
			arena_format(&page->arena, "%s. %s", finding->title, finding->detail));
		fclose(wrapped);
		for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
			fprintf(page->out, " | %s\n", line);
	}
}

static void write_table(struct page *page, const char *title, const struct table *sheet)
{
	struct sheet_style style = page->report->style;
	style.lead = "1";
	write_line(page, 0, title, NULL);
	sheet_write(page->out, sheet, &style);
}

static double amount_in(const struct table *ours, size_t row, const char *key)
{
	size_t column = table_find_column(ours, key);
	double amount = (double)table_row(ours, row)[column].number;
	return ours->columns.items[column].type == COLUMN_TIME ? amount / NS_PER_SECOND : amount;
}

static const char *label_of(struct page *page, const struct table *ours, size_t row,
			    const char *key)
{
	return label_in(page->report, ours, row, key);
}

static void write_hotspots(struct page *page, const struct table *ours)
{
	const struct selection *selection = &page->report->selection;
	const struct metric *metric = &selection->profile->metrics.items[selection->metric];
	bool is_time = metric_column_type(metric) == COLUMN_TIME;
	const char *title = vtune_metric_title(metric, false, &page->arena) ?: metric->title;
	AUTO(table) struct table sheet = {0};
	sheet_add_text_column(&sheet, "Function", true);
	sheet_add_text_column(&sheet, "Module", true);
	sheet_add_real_column(&sheet, title, is_time ? UNIT_SECONDS : UNIT_OF_COUNT);
	sheet_add_real_column(&sheet, arena_format(&page->arena, "%% of %s(%%)", title),
			      UNIT_PERCENT);
	double total = (double)selection->totals[selection->metric] / (is_time ? NS_PER_SECOND : 1),
	       others = 0;
	for (size_t row = 0; row < table_row_count(ours); row++) {
		double amount = amount_in(ours, row, metric->key);
		others += row >= TOP_ROWS ? amount : 0;
		if (row >= TOP_ROWS || amount == 0)
			continue;
		table_add_text(&sheet, label_of(page, ours, row, "function"));
		table_add_text(&sheet, label_of(page, ours, row, "module"));
		table_add_real(&sheet, amount);
		table_add_real(&sheet, 100 * amount / total);
	}
	if (others > 0) {
		table_add_text(&sheet, "[Others]");
		table_add_text(&sheet, "N/A");
		table_add_real(&sheet, others);
		table_add_real(&sheet, 100 * others / total);
	}
	write_table(page, "Top Hotspots", &sheet);
}

static void write_consumers(struct page *page, struct table *ours)
{
	static const char *const amounts[][2] = {
		{"Memory Consumption", METRIC_ALLOCATED_BYTES},
		{"Allocation/Deallocation Delta", METRIC_RETAINED_BYTES},
		{"Allocations", METRIC_ALLOCATIONS}};
	AUTO(table) struct table sheet = {0};
	sheet_add_text_column(&sheet, "Function", true);
	array_each(amount, amounts)
		sheet_add_real_column(&sheet, (*amount)[0], UNIT_OF_COUNT);
	sheet_add_text_column(&sheet, "Module", true);
	table_sort(ours, table_find_column(ours, METRIC_ALLOCATED_BYTES));
	for (size_t row = 0; row < MIN(table_row_count(ours), (size_t)TOP_ROWS) &&
			     amount_in(ours, row, METRIC_ALLOCATED_BYTES) > 0;
	     row++) {
		table_add_text(&sheet, label_of(page, ours, row, "function"));
		array_each(amount, amounts)
			table_add_real(&sheet, amount_in(ours, row, (*amount)[1]));
		table_add_text(&sheet, label_of(page, ours, row, "module"));
	}
	write_table(page, "Top Memory-Consuming Functions", &sheet);
}

static void write_waits(struct page *page)
{
	const struct profile *profile = page->report->profile;
	struct object_waits *waits =
		ARENA_NEW(&page->arena, struct object_waits, profile->subjects.count);
	concurrency_add_waits(&page->report->selection, waits);
	AUTO(table) struct table sheet = {0};
	sheet_add_text_column(&sheet, "Sync Object", true);
	sheet_add_real_column(&sheet, "Wait Time with poor CPU Utilization", UNIT_SECONDS);
	sheet_add_real_column(&sheet, "(% from Object Wait Time)(%)", UNIT_PERCENT);
	sheet_add_real_column(&sheet, "Wait Count", UNIT_OF_COUNT);
	for (subject_id id = 1; id < profile->subjects.count; id++) {
		if (!waits[id].time)
			continue;
		table_add_text(&sheet, profile->subjects.items[id].name);
		table_add_real(&sheet, ns_to_seconds(waits[id].poor_time));
		table_add_percent(&sheet, waits[id].poor_time, waits[id].time);
		table_add_real(&sheet, (double)waits[id].count);
	}
	table_sort_and_limit(&sheet, 1, TOP_ROWS);
	write_table(page, "Top Waiting Objects", &sheet);
}

static void write_tasks(struct page *page, const struct table *ours)
{
	AUTO(table) struct table sheet = {0};
	sheet_add_text_column(&sheet, "Task Type", true);
	sheet_add_real_column(&sheet, "Task Time", UNIT_SECONDS);
	sheet_add_real_column(&sheet, "Task Count", UNIT_OF_COUNT);
	sheet_add_real_column(&sheet, "Average Task Time", UNIT_SECONDS);
	for (size_t row = 0; row < table_row_count(ours); row++) {
		double time = amount_in(ours, row, METRIC_TASK_TIME),
		       count = amount_in(ours, row, METRIC_TASK_COUNT);
		table_add_text(&sheet, label_of(page, ours, row, "task"));
		array_each(amount, ((const double[]){time, count, time / count}))
			table_add_real(&sheet, *amount);
	}
	write_table(page, "Top Tasks", &sheet);
}

static void write_platform(struct page *page)
{
	write_line(page, 0, "Collection and Platform Info", NULL);
	write_figure(page, 1, "Application Command Line", "command");
	write_figure(page, 1, "Operating System", "kernel_release");
	write_figure(page, 1, "Computer Name", "host");
	write_figure(page, 1, "Collector Type", "engine");
	write_figure(page, 1, "Lost Samples", "lost_samples");
	write_line(page, 1, "CPU", "");
	write_figure(page, 2, "Name", "cpu_model");
	write_figure(page, 2, "Logical CPU Count", "cpu_count");
}

struct error *vtune_write_summary(struct vtune_report *report, FILE *out)
{
	AUTO(page) struct page page = {report, out};
	AUTO(table) struct table functions = {0};
	report->query.counts_threads = true;
	TRY(vtune_select(report));
	TRY(summary_init(&page.summary, &report->selection, report->result.folder));
	TRY(view_flat(&report->selection, &functions));
	quality_note_run(&report->selection, &report->line->arena, &report->line->notes);
	const char *gap = report->style.delimiter;
	if (gap)
		fprintf(out, "Hierarchy Level%sMetric Name%sMetric Value\n", gap, gap);
	write_figures(&page);
	write_advice(&page);
	if (table_find_column(&functions, METRIC_ALLOCATIONS) != NO_COLUMN)
		write_consumers(&page, &functions);
	else
		write_hotspots(&page, &functions);
	if (page.summary.concurrency.cpus)
		write_waits(&page);
	if (table_row_count(&page.summary.top_tasks))
		write_tasks(&page, &page.summary.top_tasks);
	write_platform(&page);
	return NULL;
}
