#include "base/text.h"
#include "query/stack_chart.h"
#include "reports/html.h"
#include "reports/page_timeline.h"
#include "reports/request_options.h"
#include "server/routes.h"

enum {
	USUAL_ROWS = 200,
	MOST_ROWS = 20000,
	MOST_COLUMNS = 4096,
	MOST_THREAD_ROWS = 200,
};

static const struct option_spec row_options[] = {
	{"function-id", 0, "ID", "which of the functions of that name"},
	{"pin", 0, "KEY=ID", "only what is within that row of an outer table"},
	{"trail", 0, "ID,...", "only what is beneath that node of a tree"},
	{"search", 0, "TEXT", "only rows that hold it, and those that lead to them"},
	{0},
};

static const struct option_spec window_options[] = {
	{"columns", 0, "N", "into how many the range of time is cut"},
	{"first-row", 0, "N", "of the threads and processes to draw"},
	{"rows", 0, "N", "how many of them"},
	{"thread-id", 0, "ID", "that of a row"},
	{0},
};

static struct error *add_pin(void *query, const char *value)
{
	return query_add_pin(query, value);
}

static const struct profile *profile_of(const struct call *call)
{
	return &call->server->library.result.profile;
}

static struct error *answer_report_of_kind(struct call *call, const struct report_kind *kind)
{
	AUTO(report_request) struct report_request request = {kind, FORMAT_PAGE};
	struct query *query = &request.query;
	size_t function_id = 0;
	TRY(read_report_options(&call->arguments, &request));
	TRY(option_count(&call->arguments, "function-id", &function_id));
	TRY(option_each(&call->arguments, "pin", add_pin, query));
	TRY(query_set_trail(query, option_text(&call->arguments, "trail") ?: ""));
	query->function_id = function_id;
	query->search = option_text(&call->arguments, "search");
	if (kind->view)
		query->limit = MIN(request.has_limit ? query->limit ?: MOST_ROWS : USUAL_ROWS,
				   (size_t)MOST_ROWS);
	AUTO(report) struct report report = {0};
	TRY(report_prepare(&report, &request, profile_of(call), call->server->library.open_folder));
	report_write(&report, call->out, call->out);
	return NULL;
}

static struct error *answer_report(struct call *call)
{
	static const struct report_kind of_stacks[] = {
		{"stacks-from-roots", .view = view_stacks_from_roots},
		{"stacks-from-leaves", .view = view_stacks_from_leaves},
	};
	const struct report_kind *kind = report_kind_named(call->subject);
	array_each(other, of_stacks)
		kind = text_equal(other->name, call->subject) ? other : kind;
	return kind ? answer_report_of_kind(call, kind)
		    : error_remedy(error_usage("unknown report '%s'", call->subject),
				   "'attune report --help' lists them");
}

static struct error *answer_window(struct call *call, struct window *window)
{
	size_t first = 0, thread = 0;
	double rows = MOST_THREAD_ROWS;
	TRY(option_count(&call->arguments, "first-row", &first));
	TRY(option_number(&call->arguments, "rows", 0, MOST_THREAD_ROWS, &rows));
	TRY(option_count(&call->arguments, "thread-id", &thread));
	bool is_of_rows = text_equal(call->subject, "rows");
	if (!is_of_rows && !part_has(&window->profile->threads, thread))
		return error_remedy(error_usage("this result has no thread %zu", thread),
				    "give the id of one of the timeline's rows");
	AUTO(table) struct table chart = {0};
	if (is_of_rows) {
		page_write(call->out, page_of_timeline(window, first, (size_t)rows));
	} else if (text_equal(call->subject, "moment")) {
		page_write(call->out, page_of_moment(window, thread));
	} else if (text_equal(call->subject, "stacks")) {
		stack_chart_of(window, thread, &chart);
		page_write(call->out, page_of_table(&chart));
	} else {
		return error_remedy(error_usage("the timeline has no '%s'", call->subject),
				    "it has rows, moment and stacks");
	}
	return NULL;
}

static struct error *answer_timeline(struct call *call)
{
	AUTO(query) struct query query = {0};
	double columns = 1;
	TRY(read_selection_options(&call->arguments, &query));
	TRY(option_number(&call->arguments, "columns", 1, MOST_COLUMNS, &columns));
	AUTO(window) struct window window = {0};
	TRY(window_init(&window, profile_of(call), &query, (uint32_t)columns));
	return answer_window(call, &window);
}

static struct error *answer_export(struct call *call)
{
	AUTO(html_export) struct html_export export = {0};
	TRY(html_export_prepare(&export, &call->arguments, profile_of(call),
				call->server->library.open_folder));
	html_export_write(&export, call->out);
	return NULL;
}

static struct error *answer_result(struct call *call)
{
	page_write(call->out, page_of_result(profile_of(call), call->server->library.open_folder));
	return NULL;
}

static struct error *answer_results(struct call *call)
{
	page_write(call->out, library_list(&call->server->library));
	return NULL;
}

static struct error *answer_page(struct call *call)
{
	fwrite(html_page().data, 1, html_page().size, call->out);
	return NULL;
}

const struct route result_routes[] = {
	{"", answer_page, .is_html = true},
	{"api/results", answer_results},
	{"api/result", answer_result, .is_of_result = true, .wants_latest = true},
	{"api/report/", answer_report,
	 OPTIONS(selection_options, table_options, report_options, row_options),
	 .is_of_result = true},
	{"api/timeline/", answer_timeline, OPTIONS(selection_options, window_options),
	 .is_of_result = true},
	{"api/export", answer_export, OPTIONS(selection_options, table_options, report_options),
	 .is_of_result = true, .is_html = true},
	{0},
};
