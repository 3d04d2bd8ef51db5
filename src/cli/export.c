#include "cli/shared_options.h"
#include "cli/verb.h"
#include "reports/folded.h"
#include "reports/report.h"
#include "run/result.h"

static const struct option_spec options[] = {
	{"metric", 0, "KEY", "what to weigh stacks by (default: cpu_time, in microseconds)"},
	{"threads", 0, NULL, "start each stack with its process and thread"},
	{0},
};

static struct choice format_choice(size_t index)
{
	return index ? (struct choice){0}
		     : (struct choice){"folded", "one line a stack, for flame graph tools"};
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	TRY(operand_choice(arguments, "format", format_choice, &(size_t){0}));
	TRY(operands_end_at(arguments, 1));
	AUTO(query) struct query query = {.metric = option_text(arguments, "metric")};
	TRY(read_selection_options(arguments, &query));
	AUTO(result) struct result result = {0};
	TRY(result_open(&result, option_text(arguments, "result-dir")));
	AUTO(selection) struct selection selection = {0};
	TRY(selection_init(&selection, &result.profile, &query));
	FILE *out;
	TRY(output_open(arguments, &out));
	folded_write(out, &selection, option_given(arguments, "threads"));
	report_write_losses(&selection, stderr);
	return output_close(arguments, out);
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
		    "  attune export folded -r r000hs --threads -o stacks.folded\n",
	.run = run,
};
