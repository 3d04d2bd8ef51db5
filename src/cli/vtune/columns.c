#include "cli/vtune/columns.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/vtune/knobs.h"
#include "query/code_cache.h"

const char *vtune_metric_title(const struct metric *metric, bool is_of_events, struct arena *arena)
{
	static const char *const titles[][2] = {
		{"cpu_time", "CPU Time"},
		{"effective_time", "CPU Time:Effective Time"},
		{"spin_time", "CPU Time:Spin Time"},
		{"overhead_time", "CPU Time:Overhead Time"},
		{"wait_time", "Wait Time"},
		{"wait_count", "Wait Count"},
		{"preempted_time", "Preemption Wait Time"},
		{"longest_wait"},
		{"critical_time"},
		{"caused_wait_time"},
		{METRIC_CYCLES, "Clockticks"},
		{METRIC_INSTRUCTIONS, "Instructions Retired"},
		{METRIC_LLC_MISSES, "LLC Miss Count"},
		{METRIC_ALLOCATED_BYTES, "Allocation Size"},
		{METRIC_FREED_BYTES, "Deallocation Size"},
		{METRIC_RETAINED_BYTES, "Allocation/Deallocation Delta"},
		{METRIC_TASK_TIME, "Task Time"},
		{METRIC_TASK_COUNT, "Task Count"},
	};
	if (is_of_events)
		return metric->flags & SERIES_OF_EVENT
			       ? arena_format(arena, "Hardware Event Count:%s",
					      vtune_event_name(metric->key, metric->title))
			       : NULL;
	array_each(title, titles)
		if (text_equal((*title)[0], metric->key))
			return (*title)[1];
	bool is_sum_of_others = text_equal(metric->key, METRIC_WALL_TIME) && !metric->flags;
	return is_sum_of_others || (metric->flags & SERIES_FEEDS_FORMULAS) ? NULL : metric->title;
}

const char *vtune_node_title(enum pipeline_node node, struct arena *arena)
{
	char *title = arena_strdup(arena, pipeline_node(node)->title);
	for (char *at = title; *at; at++)
		if (at[0] == ' ' || at[0] == '-')
			at[1] = (char)toupper((unsigned char)at[1]);
	return title;
}

static const char *ratio_title(const struct profile *profile, const struct ratio *ratio,
			       struct arena *arena)
{
	bool is_of_memory =
		text_equal(profile_text(profile, FACT_analysis, arena) ?: "", "memory-access");
	if (text_equal(ratio->key, RATIO_CPI))
		return profile_fact(profile, FACT_formulas) ? "CPI Rate"
							    : "Microarchitecture Usage:CPI Rate";
	if (text_equal(ratio->key, RATIO_LATENCY))
		return "Average Latency (cycles)";
	if (ratio->node == NODE_COUNT)
		return NULL;
	const char *title = arena_format(arena, "%s%s(%%)", vtune_node_title(ratio->node, arena),
					 core_kind(ratio->core_kind)->title);
	for (enum pipeline_node above = pipeline_node(ratio->node)->parent;
	     above != NODE_COUNT && !(is_of_memory && above == NODE_backend_bound);
	     above = pipeline_node(above)->parent)
		title = arena_format(arena, "%s:%s", vtune_node_title(above, arena), title);
	return title;
}

static void add_metric_column(struct vtune_report *report, const struct table *ours, uint32_t index,
			      const char *suffix, source_list *sources)
{
	struct arena *arena = &report->sheet.arena;
	const struct metric *metric = &report->profile->metrics.items[index];
	const char *title = vtune_metric_title(metric, report->has_only_events, arena);
	bool is_total = text_equal(suffix, ":Total"),
	     is_time = metric_column_type(metric) == COLUMN_TIME;
	const char *key = is_total ? arena_format(arena, "%s_total", metric->key) : metric->key;
	const char *unit = is_time ? UNIT_SECONDS : UNIT_OF_COUNT;
	double scale = is_time ? ns_to_seconds(1) : 1;
	if (report->showing == SHOW_SAMPLES) {
		key = index == KNOWN_cpu_time && !is_total ? "samples"
							   : arena_format(arena, "%s_samples", key);
		unit = UNIT_OF_COUNT;
		scale = 1;
	} else if (report->showing == SHOW_PERCENT ||
		   (is_total && !option_given(&report->line->arguments, "show-as"))) {
		uint64_t whole =
			report->selection.totals[index < KNOWN_wait_time ? KNOWN_cpu_time : index];
		unit = UNIT_PERCENT;
		scale = whole ? 100 / (double)whole : 0;
	}
	if (!title || table_find_column(ours, key) == NO_COLUMN)
		return;
	sheet_add_real_column(&report->sheet, arena_format(arena, "%s%s", title, suffix), unit);
	vector_push(sources, (struct amount_source){table_find_column(ours, key), scale});
}

struct error *add_amount_columns(struct vtune_report *report, const struct table *ours,
				 enum amounts_shown shown, source_list *sources)
{
	const struct selection *selection = &report->selection;
	bool has_totals = shown == SELF_AND_TOTAL_AMOUNTS;
	selection_each_metric(index, selection) {
		if (has_totals)
			add_metric_column(report, ours, index, ":Total", sources);
	}
	selection_each_metric(index, selection) {
		if (shown != LEADING_AMOUNT || index == selection->metric)
			add_metric_column(report, ours, index, has_totals ? ":Self" : "", sources);
	}
	if (!sources->count)
		return error_remedy(
			error_new("this result has no %s",
				  report->has_only_events ? "events" : "samples to show"),
			"collect some with: -collect-with runsa -knob event-config=EVENT");
	vector_each(ratio, &report->profile->ratios) {
		const char *title = ratio_title(report->profile, ratio, &report->sheet.arena);
		if (!title || shown != SELF_AMOUNTS || report->has_only_events)
			continue;
		sheet_add_real_column(&report->sheet, title,
				      ratio->node == NODE_COUNT ? UNIT_OF_RATIO : UNIT_PERCENT);
		vector_push(sources,
			    (struct amount_source){table_find_column(ours, ratio->key), 1});
	}
	return NULL;
}

void add_amount_cells(struct table *sheet, const struct table *ours, size_t row,
		      const source_list *sources)
{
	vector_each(source, sources) {
		union cell cell = table_row(ours, row)[source->column];
		bool is_real = ours->columns.items[source->column].type == COLUMN_REAL;
		table_add_real(sheet, (is_real ? cell.real : (double)cell.number) * source->scale);
	}
}

/* A compiler may move a function's cold part elsewhere, so its largest piece counts. */
struct error *find_start_addresses(struct vtune_report *report)
{
	const struct profile *profile = report->profile;
	AUTO(code_cache) struct code_cache code = {0};
	AUTO_FREE uint64_t *sizes = must_calloc(profile->functions.count, sizeof(*sizes));
	report->start_addresses = must_calloc(profile->functions.count, sizeof(uint64_t));
	for (frame_id id = 1; id < profile->frames.count; id++) {
		const struct profile_frame *frame = &profile->frames.items[id];
		uint32_t function = profile->places.items[frame->first_place].function;
		const struct code_range *range;
		TRY(code_cache_find(&code, frame, &range));
		if (range && range->function.end.v - range->function.start.v > sizes[function]) {
			sizes[function] = range->function.end.v - range->function.start.v;
			report->start_addresses[function] = range->function.start.v;
		}
	}
	return NULL;
}

const char *vtune_function_name(const char *name, const char *module, struct arena *arena)
{
	if (text_starts_with(name, module) && text_starts_with(name + strlen(module), "+0x"))
		return arena_format(arena, "func@%s", name + strlen(module) + 1);
	/* Spaces there would read as levels of a tree. */
	name += strspn(name, " \t");
	return *name && !text_equal(name, UNKNOWN_NAME) ? name : THEIR_UNKNOWN;
}

static const char *known(const char *text)
{
	return *text && !text_equal(text, UNKNOWN_NAME) ? text : THEIR_UNKNOWN;
}

static const char *cell_text(const struct table *ours, size_t row, const char *key,
			     struct arena *arena)
{
	size_t column = table_find_column(ours, key);
	if (column == NO_COLUMN)
		return "";
	enum column_type type = ours->columns.items[column].type;
	union cell cell = table_row(ours, row)[column];
	return column_is_text(type)
		       ? arena_strdup(arena, cell.text)
		       : arena_format(arena, type == COLUMN_ADDRESS ? "0x%" PRIx64 : "%" PRIu64,
				      cell.number);
}

const char *label_in(struct vtune_report *report, const struct table *ours, size_t row,
		     const char *column)
{
	const struct profile *profile = report->profile;
	struct arena *arena = &report->sheet.arena;
	const char *text = cell_text(ours, row, column, arena);
	uint64_t id = strtoull(cell_text(ours, row, "id", arena), NULL, 10);
	if (text_equal(column, "function"))
		return vtune_function_name(text, cell_text(ours, row, "module", arena), arena);
	if (text_equal(column, "start_address"))
		return arena_format(arena, "%#" PRIx64, report->start_addresses[id]);
	if (text_equal(column, "module_path"))
		return known(profile->modules
				     .items[query_groups_by(&report->query, KEY_function)
						    ? profile->functions.items[id].module
						    : id]
				     .path);
	if (text_equal(column, "source_name"))
		return known(path_base_name(cell_text(ours, row, "source_file", arena)));
	if (text_equal(column, "thread"))
		return arena_format(arena, "%s (TID: %s)", text,
				    cell_text(ours, row, "tid", arena));
	if (text_equal(column, "cpu"))
		return arena_format(arena, "cpu_%s", text);
	if (text_equal(column, "source_text"))
		return text;
	return known(text_equal(column, "source_line") && text_equal(text, "0") ? "" : text);
}

void add_detail_columns(struct vtune_report *report, text_list *columns)
{
	static const struct vtune_key details[] = {
		{.title = "Module", KEY_function, "module"},
		{.title = "Function (Full)", KEY_function, "function"},
		{.title = "Source File", KEY_function, "source_name"},
		{.title = "Start Address", KEY_function, "start_address"},
		{.title = "Source File", KEY_source_line, "source_name"},
		{.title = "Module Path", KEY_module, "module_path"},
		{.title = "PID", KEY_process, "pid"},
		{.title = "TID", KEY_thread, "tid"},
	};
	array_each(detail, details) {
		if (query_groups_by(&report->query, detail->ours) &&
		    table_find_column(&report->sheet, detail->title) == NO_COLUMN) {
			sheet_add_text_column(&report->sheet, detail->title, false);
			vector_push(columns, detail->column);
		}
	}
}
