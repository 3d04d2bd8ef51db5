#include <malloc.h>

#include "cli/shared_options.h"
#include "cli/verb.h"
#include "query/loop_frames.h"
#include "reports/request_options.h"
#include "run/result.h"

static const struct option_spec options[] = {
	{"format", 0, "text|csv|json|html",
	 "only text and html are limited by default (default: text)"},
	{"loop-mode", 0, "function-only|loop-only|loop-and-function",
	 "whether loops are rows and frames of their own (default: function-only)"},
	{0},
};

static struct choice report_choice(size_t index)
{
	const struct report_kind *kind = report_kind_at(index);
	return kind ? (struct choice){kind->name, kind->purpose} : (struct choice){0};
}

static struct error *read_request(const struct arguments *arguments, struct report_request *request)
{
	size_t index;
	unsigned format = FORMAT_TEXT;
	TRY(operand_choice(arguments, "report", report_choice, &index));
	TRY(operands_end_at(arguments, 1));
	TRY(option_choice(arguments, "format", &format));
	request->kind = report_kind_at(index);
	request->format = format;
	return read_report_options(arguments, request);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	/* Or glibc raises it, and keeps what one stage has freed while the next takes more. */
	mallopt(M_MMAP_THRESHOLD, 1 << 20);
	AUTO(report_request) struct report_request request = {0};
	TRY(read_request(arguments, &request));
	unsigned loop_mode = LOOPS_HIDDEN;
	TRY(option_choice(arguments, "loop-mode", &loop_mode));
	AUTO(result) struct result result = {0};
	TRY(result_open(&result, option_text(arguments, "result-dir")));
	TRY(profile_show_loops(&result.profile, loop_mode));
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
	.purpose = "show a result as text, CSV, JSON or HTML",
	.choices_title = "Reports",
	.choice_at = report_choice,
	.grammar = {(const struct option_spec *const[]){result_options, output_options, options,
							report_options, table_options,
							selection_options, NULL}},
	.examples = "  attune report hotspots --group-by source_line\n"
		    "  attune report top-down --focus parse --time-filter 2:5\n"
		    "  attune report bottom-up --call-stack-mode user-plus-one\n"
		    "  attune report hotspots --group-by sync_object\n"
		    "  attune report source -r r000hs --function parse\n"
		    "  attune report hotspots --filter module=libc.so.6 --format csv -o libc.csv\n",
	.run = run,
};
