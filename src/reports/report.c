#include "reports/report.h"

#include "base/clock.h"
#include "base/text.h"
#include "query/devices/use.h"
#include "query/parallel/positions.h"
#include "reports/csv.h"
#include "reports/html.h"
#include "reports/json.h"
#include "reports/page.h"
#include "reports/text.h"

static bool has_gc_pauses(const struct profile *profile)
{
	return profile->gc_pauses.count;
}

static bool has_pipeline(const struct profile *profile)
{
	return profile_fact(profile, FACT_formulas);
}

static bool has_times(const struct profile *profile)
{
	return profile->has_times;
}

static bool has_tasks(const struct profile *profile)
{
	return profile->tasks.instances.count;
}

static bool is_of_calls(const struct profile *profile)
{
	return profile_fact(profile, FACT_traced_functions);
}

static const struct report_kind kinds[] = {
	{"summary", "headline figures, findings and the quality of the data", NULL,
	 FUNCTION_IS_FILTER, .title = "Summary"},
	{"hotspots", "a flat table of functions, or of the --group-by keys", view_flat,
	 FUNCTION_IS_FILTER, .text_defaults = {.limit = 25}, .title = "Hotspots"},
	{"bottom-up", "the hottest functions, each above its callers", view_bottom_up,
	 FUNCTION_IS_FILTER, .title = "Bottom-up", .is_tree = true, .metric = KNOWN_wall_time,
	 .text_defaults = {.limit = 10, .depth = 8, .min_percent = 0.5}},
	{"top-down", "the call tree from the roots of the threads", view_top_down,
	 FUNCTION_IS_FOCUS, .is_tree = true, .title = "Top-down", .metric = KNOWN_wall_time,
	 .text_defaults = {.limit = 100, .min_percent = 1}},
	{"caller-callee", "who calls one function, and whom it calls", view_caller_callee,
	 FUNCTION_IS_SUBJECT, .title = "Caller / callee", .text_defaults = {.limit = 15}},
	{"source", "one function's source, with time per line", view_source, FUNCTION_IS_SUBJECT,
	 .title = "Source", .has_fixed_rows = true},
	{"assembly", "one function's basic blocks, with time per instruction", view_assembly,
	 FUNCTION_IS_SUBJECT, .title = "Assembly", .has_fixed_rows = true},
	{"concurrency", "elapsed time and wait time by the number of busy CPUs", view_concurrency,
	 FUNCTION_IS_SUBJECT, .title = "Concurrency", .has_fixed_rows = true, .needs_waits = true},
	{"critical-path", "the code and the waits that decide the elapsed time", view_flat,
	 FUNCTION_IS_FILTER, .needs_waits = true, .metric = KNOWN_critical_time,
	 .title = "Critical path", .text_defaults = {.limit = 25}},
	{"timeline", "CPU use and counters over time", view_over_time, FUNCTION_IS_FILTER,
	 .title = "Timeline", .has_fixed_rows = true, .has_rows = has_times},
	{"pipeline", "the top-down tree: what holds the CPU's pipeline up", view_pipeline,
	 FUNCTION_IS_FILTER, .title = "Pipeline", .has_fixed_rows = true, .is_tree = true,
	 .has_rows = has_pipeline},
	{"gc-pauses", "the pauses of garbage collectors, the longest first", view_gc_pauses,
	 FUNCTION_IS_SUBJECT, .title = "GC pauses", .has_rows = has_gc_pauses,
	 .has_fixed_rows = true, .text_defaults = {.limit = 25}},
	{"tasks", "the count and the percentiles of each task, frame and named wait", view_tasks,
	 FUNCTION_IS_FILTER, .title = "Tasks", .has_rows = has_tasks, .has_fixed_rows = true,
	 .text_defaults = {.limit = 25}},
	{"task-instances", "single tasks and frames with their metadata, the longest first",
	 view_task_instances, FUNCTION_IS_FILTER, .title = "Instances", .has_rows = has_tasks,
	 .has_fixed_rows = true, .text_defaults = {.limit = 25}},
	{"ranks", "each MPI rank's time in and outside MPI, the slowest first", view_ranks,
	 FUNCTION_IS_SUBJECT, .title = "Ranks", .has_rows = profile_uses_mpi, .needs_waits = true,
	 .has_fixed_rows = true, .text_defaults = {.limit = 25}},
	{"regions", "the imbalance and potential gain of each OpenMP region", view_regions,
	 FUNCTION_IS_SUBJECT, .title = "Regions", .has_rows = profile_uses_openmp,
	 .needs_waits = true, .has_fixed_rows = true, .text_defaults = {.limit = 25}},
	{"devices", "how long each GPU or FPGA computed, transferred, and did both", view_devices,
	 FUNCTION_IS_SUBJECT, .title = "Devices", .has_rows = profile_uses_devices,
	 .has_fixed_rows = true},
	{"operations", "single kernels and transfers with their times and sizes, the longest first",
	 view_operations, FUNCTION_IS_FILTER, .title = "Operations",
	 .has_rows = profile_uses_devices, .has_fixed_rows = true, .text_defaults = {.limit = 25}},
	{"untraced", "what call-graph could not trace, and why", view_untraced, FUNCTION_IS_SUBJECT,
	 .title = "Untraced", .has_rows = is_of_calls, .has_fixed_rows = true,
	 .text_defaults = {.limit = 50}},
};

const struct report_kind *report_kind_at(size_t index)
{
	return index < ARRAY_SIZE(kinds) ? &kinds[index] : NULL;
}

const struct report_kind *report_kind_named(const char *name)
{
	array_each(kind, kinds)
		if (text_equal(kind->name, name))
			return kind;
	return NULL;
}

bool report_kind_suits(const struct report_kind *kind, const struct profile *profile)
{
	return (!kind->needs_waits || profile->timeline) &&
	       (!kind->has_rows || kind->has_rows(profile));
}

static bool shows_all(const struct report_request *request)
{
	return request->has_limit && !request->query.limit;
}

static void apply_text_defaults(struct report_request *request)
{
	if (!request->has_limit)
		request->query.limit = request->kind->text_defaults.limit;
	if (!request->has_depth)
		request->query.depth = request->kind->text_defaults.depth;
	if (!request->has_min_percent && !request->has_limit)
		request->query.min_percent = request->kind->text_defaults.min_percent;
}

/* In a tree of all time, they would bury the rest. */
static bool hide_idle_waits(struct report_request *request, const struct profile *profile)
{
	struct query *query = &request->query;
	if (!profile->timeline || request->kind->metric != KNOWN_wall_time || query->metric ||
	    query->sort || query->filters.count || query->focus || query->function ||
	    query_uses(query, KEY_state))
		return false;
	vector_push(&query->filters, (struct filter){KEY_state, true, "idle"});
	return true;
}

/* A file is passed on without the command that made it. */
static void note_selection(const struct query *query, struct table *table)
{
	AUTO(buffer) struct buffer options = {0};
	vector_each(filter, &query->filters)
		put_format(&options, " --filter %s%s=%s", key_name(filter->key),
			   filter->is_negated ? "!" : "", filter->value);
	if (query->begin || query->end)
		put_format(&options, " --time-filter %g:", ns_to_seconds(query->begin));
	if (query->end)
		put_format(&options, "%g", ns_to_seconds(query->end));
	if (query->slowest_count)
		put_format(&options, " --slowest %zu", query->slowest_count);
	else if (query_has_slowest(query))
		put_format(&options, " --slowest %g%%", query->slowest_percent);
	if (query->focus)
		put_format(&options, " --focus %s", query->focus);
	if (options.count)
		table_add_note(table, "These are only the samples chosen by%s.",
			       text_from_bytes(&table->arena, buffer_bytes(&options)));
}

static struct error *apply_function(struct report *report, struct report_request *request,
				    const struct profile *profile)
{
	struct query *query = &request->query;
	if (request->kind->function_use == FUNCTION_IS_FOCUS) {
		if (query->focus)
			return error_remedy(
				error_usage("--function and --focus mean the same to %s",
					    request->kind->name),
				"give one of them");
		query->focus = query->function;
	} else if (request->kind->function_use == FUNCTION_IS_FILTER) {
		struct function_set functions;
		TRY(function_set_named(profile, query->function, &report->table.arena, &functions));
		vector_push(&query->filters,
			    (struct filter){KEY_function, .value = functions.name});
	}
	return NULL;
}

struct error *report_prepare(struct report *report, struct report_request *request,
			     const struct profile *profile, const char *folder)
{
	*report = (struct report){request, folder};
	const struct report_kind *kind = request->kind;
	if (kind->has_fixed_rows && request->query.group_by.count)
		return error_remedy(error_usage("the %s report cannot be grouped", kind->name),
				    "leave --group-by out, or narrow the report with --filter");
	if (!kind->is_tree && request->has_depth)
		return error_remedy(error_usage("the %s report is not a tree", kind->name),
				    "--depth is for top-down and bottom-up");
	if (kind->needs_waits) {
		TRY(profile_require_waits(profile));
		request->query.metric = request->query.metric ?: known_metric_key(kind->metric);
	}
	request->query.preferred_metric = analysis_lead(profile) ?: known_metric_key(kind->metric);
	if (request->format == FORMAT_HTML)
		note_selection(&request->query, &report->table);
	if (request->format == FORMAT_TEXT && !shows_all(request))
		apply_text_defaults(request);
	if ((request->format == FORMAT_TEXT || request->format == FORMAT_HTML) &&
	    !shows_all(request) && hide_idle_waits(request, profile))
		table_add_note(
			&report->table,
			"The waits of idle threads are left out; --metric wall_time shows them.");
	if (request->format == FORMAT_HTML && kind->view && !request->has_limit)
		request->query.limit = HTML_ROWS;
	request->query.may_skip_counting =
		request->format == FORMAT_TEXT || request->format == FORMAT_HTML;
	request->query.accepts_plan = kind->view && request->format < FORMAT_HTML;
	request->query.identifies_rows = request->format >= FORMAT_HTML;
	if (request->query.function)
		TRY(apply_function(report, request, profile));
	request->query.counts_threads = !kind->view;
	request->query.omits_unpinned =
		kind->view == view_stacks_from_roots || kind->view == view_stacks_from_leaves;
	request->query.ignores_stacks =
		kind->view == view_flat && query_is_of_contexts(&request->query);
	TRY(selection_init(&report->selection, profile, &request->query));
	if (!kind->view)
		return summary_init(&report->summary, &report->selection, folder);

	struct table *table = &report->table;
	TRY(kind->view(&report->selection, table));
	if (is_of_calls(profile) && (kind->view == view_source || kind->view == view_assembly))
		table_add_note(table, "Probes time whole functions, so all is shown at the start. "
				      "For lines, collect hotspots.");
	if (table->omits_further_rows && request->format != FORMAT_TEXT)
		table_add_note(table,
			       "The tree is too large to count all the rows that are left out.");
	if (!table_row_count(table) && !table->rows_omitted && !table->omits_further_rows &&
	    kind->view != view_untraced)
		table_add_note(table, "%s",
			       query_is_filtered(&request->query) || request->query.function
				       ? "No samples match the options given."
				       : "The result has no samples.");
	quality_note_losses(&report->selection, &table->arena, &table->notes);
	return NULL;
}

void report_write_asides(const text_list *notes, FILE *asides)
{
	struct display display = display_for(asides);
	vector_each(note, notes)
		display_line(&display, TONE_PLAIN, "attune: ", *note);
}

void report_write(const struct report *report, FILE *out, FILE *asides)
{
	bool is_summary = !report->request->kind->view;
	struct display display = display_for(out);
	switch (report->request->format) {
	case FORMAT_TEXT:
		if (is_summary)
			text_write_summary(&display, &report->summary);
		else
			text_write_table(&display, &report->table, shows_all(report->request));
		break;
	case FORMAT_CSV:
		if (is_summary)
			csv_write_summary(out, &report->summary);
		else
			csv_write_table(out, &report->table);
		report_write_asides(&report->table.notes, asides);
		break;
	case FORMAT_JSON:
		if (is_summary)
			json_write_summary(out, &report->summary);
		else
			json_write_table(out, &report->table);
		break;
	case FORMAT_HTML:
		html_write(out, page_of_result(report->selection.profile, report->folder),
			   json_pack("{so}", report->request->kind->name, page_of_report(report)));
		break;
	case FORMAT_PAGE:
		page_write(out, page_of_report(report));
		break;
	}
}

void report_deinit(struct report *report)
{
	summary_deinit(&report->summary);
	table_deinit(&report->table);
	selection_deinit(&report->selection);
}

void report_write_losses(const struct selection *selection, FILE *asides)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list notes = {0};
	quality_note_losses(selection, &arena, &notes);
	report_write_asides(&notes, asides);
}
