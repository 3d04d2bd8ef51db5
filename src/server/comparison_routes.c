#include "base/text.h"
#include "reports/compare.h"
#include "reports/request_options.h"
#include "server/routes.h"

enum {
	MOST_ROWS = 20000
};

static const struct option_spec run_options[] = {
	{"before", 0, "NAME", "a result from before; repeatable"},
	{"after", 0, "NAME", "a result from after; repeatable"},
	{0},
};

static struct error *answer_comparison(struct call *call)
{
	bool is_tree = text_equal(call->subject, "tree");
	if (!is_tree && !text_equal(call->subject, "rows"))
		return error_remedy(error_usage("a comparison has no '%s'", call->subject),
				    "it has rows and tree");
	AUTO(query) struct query query = {0};
	TRY(read_table_options(&call->arguments, &query));
	query.limit = MIN(query.limit ?: MOST_ROWS, (size_t)MOST_ROWS);
	AUTO_VECTOR text_list before = {0}, after = {0};
	vector_each(option, &call->arguments.options)
		if (option->spec == run_options)
			vector_push(&before, option->value);
		else if (option->spec == run_options + 1)
			vector_push(&after, option->value);
	if (!before.count || !after.count)
		return error_remedy(error_usage("a comparison has two sides"),
				    "choose a result from before, and one from after");
	struct library *library = &call->server->library;
	TRY(library_open_runs(library, (const text_list[SIDE_COUNT]){before, after}));
	AUTO(comparison_report) struct comparison_report report = {0};
	TRY(comparison_report_prepare(&report, &library->runs.list, &query, is_tree));
	comparison_report_write(&report, FORMAT_PAGE, call->out, call->out);
	return NULL;
}

const struct route comparison_routes[] = {
	{"api/compare/", answer_comparison, OPTIONS(selection_options, table_options, run_options)},
	{0},
};
