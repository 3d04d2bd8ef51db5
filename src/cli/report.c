#include "reports/report.h"

#include "cli/shared_options.h"
#include "cli/verb.h"
#include "run/result.h"

static const struct option_spec options[] = {
	{"format", 0, "text|csv|json", "only text is limited by default (default: text)"},
	{"function", 0, "NAME",
	 "the function to show (default for caller-callee, source and assembly: the hottest)"},
	{"group-by", 0, "KEY[,KEY]",
	 "what a row stands for: any of the keys of --filter (default: function)"},
	{"metric", 0, "KEY",
	 "what to weigh by, such as wait_time, spin_time, critical_time or caused_wait_time"},
	{"sort", 0, "KEY", "the column to sort by, such as cpu_time_total"},
	{"limit", 0, "N", "at most N rows; 0 shows everything"},
	{"min-percent", 0, "PERCENT", "leave out rows with a smaller share"},
	{"depth", 0, "N", "at most N levels of a tree"},
	{0},
};

static struct choice report_choice(size_t index)
{
	const struct report_kind *kind = report_kind_at(index);
	return kind ? (struct choice){kind->name, kind->purpose} : (struct choice){0};
}

static struct error *add_group_by(void *query, const char *value)
{
	return query_add_group_by(query, value);
}

static struct error *read_request(const struct arguments *arguments, struct report_request *request)
{
	struct query *query = &request->query;
	size_t index;
	unsigned format = FORMAT_TEXT;
	TRY(operand_choice(arguments, "report", report_choice, &index));
	TRY(operands_end_at(arguments, 1));
	TRY(option_choice(arguments, "format", &format));
	TRY(option_each(arguments, "group-by", add_group_by, query));
	TRY(option_count(arguments, "limit", &query->limit));
	TRY(option_count(arguments, "depth", &query->depth));
	TRY(option_number(arguments, "min-percent", 0, 100, &query->min_percent));
	request->kind = report_kind_at(index);
	request->format = format;
	request->has_limit = option_given(arguments, "limit");
	request->has_depth = option_given(arguments, "depth");
	request->has_min_percent = option_given(arguments, "min-percent");
	query->function = option_text(arguments, "function");
	query->sort = option_text(arguments, "sort");
	query->metric = option_text(arguments, "metric");
	return read_selection_options(arguments, query);
}

static void report_request_deinit(struct report_request *request)
{
	query_deinit(&request->query);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	AUTO(report_request) struct report_request request = {0};
	TRY(read_request(arguments, &request));
	AUTO(result) struct result result = {0};
	TRY(result_open(&result, option_text(arguments, "result-dir")));
	AUTO(report) struct report report = {0};
	TRY(report_prepare(&report, &request, &result.profile, result.folder));
	FILE *out;
	TRY(output_open(arguments, &out));
	report_write(&report, out, stderr);
	return output_close(arguments, out);
}

const struct verb report_verb = {
	.name = "report",
	.usage = "REPORT [-r DIR] [OPTION...]",
	.purpose = "show a result as text, CSV or JSON",
	.choices_title = "Reports",
	.choice_at = report_choice,
	.grammar = {(const struct option_spec *const[]){result_options, output_options, options,
							selection_options, NULL}},
	.examples = "  attune report hotspots --group-by source_line\n"
		    "  attune report top-down --focus parse --time-filter 2:5\n"
		    "  attune report bottom-up --call-stack-mode user-plus-one\n"
		    "  attune report hotspots --group-by sync_object\n"
		    "  attune report source -r r000hs --function parse\n"
		    "  attune report hotspots --filter module=libc.so.6 --format csv -o libc.csv\n",
	.run = run,
};
