#include "base/clock.h"
#include "base/text.h"
#include "cli/shared_options.h"
#include "cli/status_line.h"
#include "cli/verb.h"
#include "reports/report.h"
#include "run/result.h"

static const struct option_spec options[] = {
	{"result-dir", 'r', "DIR",
	 "a new or empty folder for the result (default: the next free r000hs, r001hs, ...)"},
	{"duration", 'd', "SECONDS",
	 "stop after this long, and send the program SIGTERM (default: until it ends, or Ctrl-C)"},
	{"interval", 0, "MS", "CPU time between samples, 0.01 to 1000 (default: 1)"},
	{"engine", 0, "auto|perf", "how to sample (default: auto)"},
	{"no-source", 0, NULL, "keep source text out of the result"},
	{"quiet", 'q', NULL, "no progress and no summary"},
	{0},
};

struct watcher {
	bool is_quiet;
	struct status_line status_line;
};

static void show_progress(void *context, const struct progress *progress)
{
	struct watcher *watcher = context;
	if (progress && !watcher->is_quiet)
		status_line_show(&watcher->status_line, progress);
	else
		status_line_hide(&watcher->status_line);
}

static void tell_of_failure(void *context, const struct error *error)
{
	(void)context;
	AUTO_FREE char *message = must_format(
		"%s. The program is not disturbed, and what was saved before this can be read",
		error->message);
	print_error(&(struct error){error->kind, message, error->remedy});
}

static struct choice analysis_choice(size_t index)
{
	const struct analysis *analysis = analysis_at(index);
	return analysis ? (struct choice){analysis->name, analysis->purpose} : (struct choice){0};
}

static struct error *read_plan(const struct arguments *arguments, struct buffer *command,
			       struct plan *plan)
{
	double interval = (double)plan->interval / NS_PER_MS, duration = 0;
	TRY(option_number(arguments, "interval", 0.01, 1000, &interval));
	TRY(option_number(arguments, "duration", 0.001, 1e8, &duration));
	unsigned engine = 0;
	TRY(option_choice(arguments, "engine", &engine));
	if (arguments->operands.count < 2)
		return error_remedy(error_usage("no program was named"),
				    "write: attune collect %s -- PROGRAM [ARGUMENT...]",
				    arguments->operands.items[0]);
	for (size_t i = 1; i < arguments->operands.count; i++)
		put_cstr(command, arguments->operands.items[i]);
	plan->command = buffer_bytes(command);
	plan->engine = engine ? option_text(arguments, "engine") : NULL;
	plan->interval = (uint64_t)(interval * NS_PER_MS + 0.5);
	plan->duration = (uint64_t)(duration * NS_PER_SECOND + 0.5);
	return NULL;
}

static struct error *print_summary(const char *folder)
{
	AUTO(result) struct result result = {0};
	TRY(result_open(&result, folder));
	struct report_request request = {report_kind_at(0), FORMAT_TEXT};
	AUTO(report) struct report report = {0};
	TRY(report_prepare(&report, &request, &result.profile, folder));
	fputc('\n', stderr);
	report_write(&report, stderr, stderr);
	return NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	size_t index;
	TRY(operand_choice(arguments, "analysis", analysis_choice, &index));
	AUTO(symbol_search)
	struct symbol_search search = {.omit_sources = option_given(arguments, "no-source")};
	TRY(read_search_options(arguments, &search));
	struct watcher watcher = {.is_quiet = option_given(arguments, "quiet")};
	struct collection_request request = {
		.analysis = analysis_at(index),
		.plan = analysis_at(index)->plan,
		.folder = option_text(arguments, "result-dir"),
		.search = search,
		.observer = {&watcher, show_progress, tell_of_failure},
	};
	AUTO(buffer) struct buffer command = {0};
	TRY(read_plan(arguments, &command, &request.plan));

	AUTO(collection) struct collection collection = {0};
	TRY(collection_run(&collection, &request));
	*status = collection.store_has_failed ? STATUS_OWN_FAILURE : collection.exit_status;
	if (watcher.is_quiet || collection.store_has_failed)
		return NULL;
	if (!collection.naming_was_skipped)
		return print_summary(collection.result.folder);
	print_error(&(struct error){
		.message = "interrupted while reading symbols; all samples are saved",
		.remedy = "'attune resolve' reads the rest"});
	return NULL;
}

const struct verb collect_verb = {
	.name = "collect",
	.usage = "ANALYSIS [OPTION...] [--] PROGRAM [ARGUMENT...]",
	.purpose = "run a program, and profile it with its threads and children",
	.choices_title = "Analyses",
	.choice_at = analysis_choice,
	.grammar = {(const struct option_spec *const[]){options, search_options, NULL},
		    .operands_before_command = 1},
	.examples = "  attune collect hotspots -- ./server --port 8080\n"
		    "  attune collect hotspots -r before --duration 10 -- ./simulate\n"
		    "  attune collect hotspots --interval 0.1 -- sh -c 'sort big.txt | uniq -c'\n",
	.run = run,
	.exits_as_program = true,
};
