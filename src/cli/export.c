#include "cli/shared_options.h"
#include "cli/verb.h"
#include "reports/folded.h"
#include "reports/html.h"
#include "reports/request_options.h"
#include "run/result.h"

static const struct option_spec options[] = {
	{"metric", 0, "KEY", "what to weigh stacks by (default: cpu_time, in microseconds)"},
	{"threads", 0, NULL, "start each stack with its process and thread"},
	{0},
};

enum format {
	FOLDED,
	HTML,
	FORMAT_COUNT
};

static struct choice format_choice(size_t index)
{
	static const struct choice choices[FORMAT_COUNT + 1] = {
		[FOLDED] = {"folded", "one line a stack, for flame graph tools"},
		[HTML] = {"html", "one page with the summary, the call tree and the flame graph"},
	};
	return choices[index];
}

static struct error *export_folded(const struct arguments *arguments, const struct query *query,
				   const struct result *result)
{
	AUTO(selection) struct selection selection = {0};
	TRY(selection_init(&selection, &result->profile, query));
	FILE *out;
	TRY(output_open(arguments, &out));
	folded_write(out, &selection, query->separates_threads);
	report_write_losses(&selection, stderr);
	return output_close(arguments, out);
}

static struct error *export_html(const struct arguments *arguments, const struct result *result)
{
	AUTO(html_export) struct html_export export = {0};
	TRY(html_export_prepare(&export, arguments, &result->profile, result->folder));
	FILE *out;
	TRY(output_open(arguments, &out));
	html_export_write(&export, out);
	return output_close(arguments, out);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	size_t format;
	TRY(operand_choice(arguments, "format", format_choice, &format));
	TRY(operands_end_at(arguments, 1));
	AUTO(query)
	struct query query = {.metric = option_text(arguments, "metric"),
			      .separates_threads = option_given(arguments, "threads")};
	if (query.separates_threads && format != FOLDED)
		return error_remedy(error_usage("--threads is for folded stacks"),
				    "leave it out, or choose threads with --filter thread=NAME");
	TRY(read_selection_options(arguments, &query));
	AUTO(result) struct result result = {0};
	TRY(result_open(&result, option_text(arguments, "result-dir")));
	return format == HTML ? export_html(arguments, &result)
			      : export_folded(arguments, &query, &result);
}

const struct verb export_verb = {
	.name = "export",
	.usage = "FORMAT [-r DIR] [OPTION...]",
	.purpose = "write a result in a format that other tools read",
	.choices_title = "Formats",
	.choice_at = format_choice,
	.grammar = {(const struct option_spec *const[]){result_options, output_options, options,
							selection_options, NULL}},
	.examples = "  attune export folded | flamegraph.pl > flame.svg\n"
		    "  attune export folded -r r000hs --threads -o stacks.folded\n"
		    "  attune export html -o profile.html\n",
	.run = run,
};
