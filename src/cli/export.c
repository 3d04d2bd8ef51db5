#include "cli/shared_options.h"
#include "cli/verb.h"
#include "reports/folded.h"
#include "reports/html.h"
#include "reports/pprof.h"
#include "reports/request_options.h"
#include "reports/trace.h"
#include "run/result.h"

static const struct option_spec options[] = {
	{"metric", 0, "KEY", "what to weigh stacks by (default: cpu_time, in microseconds)"},
	{"threads", 0, NULL,
	 "start each stack with its process and thread, or in pprof label it with them"},
	{0},
};

enum format {
	FOLDED,
	PPROF,
	TRACE,
	HTML,
	FORMAT_COUNT
};

static struct choice format_choice(size_t index)
{
	static const struct choice choices[FORMAT_COUNT + 1] = {
		[FOLDED] = {"folded", "one line a stack, for flame graph tools"},
		[PPROF] = {"pprof", "all metrics by stack, for go tool pprof, Pyroscope and Parca"},
		[TRACE] = {"trace", "stacks, waits, tasks and counters over time, for Perfetto"},
		[HTML] = {"html", "one page with the summary, the call tree and the flame graph"},
	};
	return choices[index];
}

static struct error *export_stacks(const struct arguments *arguments, enum format format,
				   struct query *query, const struct profile *profile)
{
	if (format != FOLDED || profile_is_imported(profile))
		query->preferred_metric = analysis_lead(profile);
	AUTO(selection) struct selection selection = {0};
	TRY(selection_init(&selection, profile, query));
	AUTO(window) struct window window = {0};
	if (format == TRACE)
		TRY(trace_window_init(&window, profile, query));
	if (format == PPROF && !option_given(arguments, "output") && isatty(STDOUT_FILENO))
		return error_remedy(error_usage("a pprof profile is no text for a terminal"),
				    "write it to a file: -o profile.pb.gz");
	FILE *out;
	TRY(output_open(arguments, &out));
	if (format == TRACE)
		trace_write(out, &window,
			    profile->has_cpu_time && !query->metric ? KNOWN_cpu_time
								    : selection.metric);
	else
		(format == PPROF ? pprof_write : folded_write)(out, &selection,
							       query->separates_threads);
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
	if (query.separates_threads && format > PPROF)
		return error_remedy(error_usage("--threads is for folded stacks and pprof"),
				    "leave it out, or choose threads with --filter thread=NAME");
	TRY(read_selection_options(arguments, &query));
	AUTO(result) struct result result = {0};
	TRY(result_open(&result, option_text(arguments, "result-dir")));
	return format == HTML ? export_html(arguments, &result)
			      : export_stacks(arguments, format, &query, &result.profile);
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
		    "  attune export pprof -o cpu.pb.gz && go tool pprof -top cpu.pb.gz\n"
		    "  attune export trace --time-filter 2:3 -o trace.json\n"
		    "  attune export html -o profile.html\n",
	.run = run,
};
