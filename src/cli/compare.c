#include "reports/compare.h"

#include "cli/shared_options.h"
#include "cli/verb.h"
#include "reports/request_options.h"
#include "run/runs.h"

enum {
	ROWS_OF_TEXT = 25
};

static const struct option_spec options[] = {
	{"before", 0, "DIR", "one more run from before; repeatable"},
	{"after", 0, "DIR", "one more run from after; repeatable"},
	{"fail-above", 0, "PERCENT",
	 "exit with 1 if the total or any row grows, beyond noise, by more than this share of the "
	 "total before"},
	{"format", 0, "text|csv|json", "only text is limited by default (default: text)"},
	{0},
};

static struct error *add_before(void *runs, const char *folder)
{
	return runs_add(runs, folder, SIDE_BEFORE);
}

static struct error *add_after(void *runs, const char *folder)
{
	return runs_add(runs, folder, SIDE_AFTER);
}

static struct error *open_runs(const struct arguments *arguments, struct runs *runs)
{
	const text_list *operands = &arguments->operands;
	if (operands->count
		    ? operands->count != SIDE_COUNT
		    : !option_given(arguments, "before") || !option_given(arguments, "after"))
		return error_remedy(
			error_usage("a comparison has two sides"),
			"write: attune compare BEFORE AFTER, where each is a result or a "
			"folder of results");
	if (operands->count)
		TRY(add_before(runs, operands->items[SIDE_BEFORE]));
	TRY(option_each(arguments, "before", add_before, runs));
	if (operands->count)
		TRY(add_after(runs, operands->items[SIDE_AFTER]));
	return option_each(arguments, "after", add_after, runs);
}

/* A gate that cannot tell must not pass. */
static struct error *check_gate(const struct comparison *comparison)
{
	const struct compared_row *total = comparison->rows.items;
	if (total->verdict == CHANGE_UNJUDGED)
		return error_remedy(error_usage("one run a side does not tell the noise of '%s'",
						comparison->metric.key),
				    "give several runs a side");
	if (!total->means[SIDE_BEFORE] && !total->means[SIDE_AFTER] &&
	    query_is_filtered(&comparison->query))
		return error_remedy(error_usage("the filters leave nothing to compare"),
				    "see whether their names are still right");
	return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	unsigned format = FORMAT_TEXT;
	double allowed = 0;
	AUTO(query) struct query query = {0};
	TRY(option_choice(arguments, "format", &format));
	TRY(option_number(arguments, "fail-above", 0, 1e6, &allowed));
	query.limit = format == FORMAT_TEXT ? ROWS_OF_TEXT : 0;
	TRY(read_table_options(arguments, &query));
	AUTO(runs) struct runs runs = {0};
	TRY(open_runs(arguments, &runs));
	AUTO(comparison_report) struct comparison_report report = {0};
	TRY(comparison_report_prepare(&report, &runs.list, &query, false));
	bool is_gate = option_given(arguments, "fail-above");
	if (is_gate)
		TRY(check_gate(&report.comparison));
	FILE *out;
	TRY(output_open(arguments, &out));
	comparison_report_write(&report, format, out, stderr);
	fflush(out);
	*status = is_gate && comparison_write_regressions(&report.comparison, allowed, stderr);
	return output_close(arguments, out);
}

const struct verb compare_verb = {
	.name = "compare",
	.usage = "BEFORE AFTER [OPTION...]",
	.purpose = "show what has changed between runs, and whether that is beyond noise",
	.grammar = {(const struct option_spec *const[]){options, output_options, table_options,
							selection_options, NULL}},
	.examples =
		"  attune compare r000hs r001hs\n"
		"  attune compare old/ new/ --fail-above 3    # folders with several runs each\n"
		"  attune compare r000mc r001mc --metric allocations --group-by module\n",
	.run = run,
};
