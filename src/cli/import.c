#include "import/import.h"

#include "cli/shared_options.h"
#include "cli/verb.h"
#include "run/intake.h"

static const struct option_spec options[] = {
	{"result-dir", 'r', "DIR",
	 "a new or empty folder for the result (default: the next free r000im, r001im, ...)"},
	{"unit", 0, "samples|microseconds|nanoseconds|bytes|events",
	 "what the numbers of folded stacks are; a time is taken as CPU time (default: samples)"},
	{"no-source", 0, NULL, "keep source text out of the result"},
	{"quiet", 'q', NULL, "no summary"},
	{0},
};

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	if (!arguments->operands.count)
		return error_remedy(error_usage("no file was named"),
				    "write: attune import FILE, or - for standard input");
	TRY(operands_end_at(arguments, 1));
	unsigned unit = FOLDED_SAMPLES;
	TRY(option_choice(arguments, "unit", &unit));
	AUTO(symbol_search) struct symbol_search search = {0};
	TRY(read_search_options(arguments, &search));
	struct import_request request = {arguments->operands.items[0], &search, unit};
	file_raise_open_limit();
	AUTO(intake)
	struct intake intake = {option_text(arguments, "result-dir"), request.path, &search};
	TRY(import_file(&request, intake_sink(&intake)));
	TRY(intake_finish(&intake));
	return option_given(arguments, "quiet") ? NULL : print_summary(intake.result.folder);
}

const struct verb import_verb = {
	.name = "import",
	.usage = "FILE [-r DIR] [OPTION...]",
	.purpose = "make a result of a perf.data, pprof, folded stacks, XRT's traces or a capture",
	.grammar = {(const struct option_spec *const[]){options, search_options, NULL}},
	.examples = "  attune import perf.data\n"
		    "  perf record --call-graph dwarf -o - ./server | attune import -\n"
		    "  attune import cpu.pprof -r before\n"
		    "  attune import stacks.folded --unit microseconds\n",
	.run = run,
};
