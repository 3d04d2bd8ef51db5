#include "cli/collect.h"

#include "base/text.h"
#include "cli/plan_options.h"
#include "cli/shared_options.h"
#include "cli/status_line.h"
#include "cli/verb.h"
#include "run/collection.h"

static const struct option_spec options[] = {
	{"result-dir", 'r', "DIR",
	 "a new or empty folder for the result (default: the next free r000hs, r001tr, ...)"},
	{"quiet", 'q', NULL, "no progress and no summary"},
	{0},
};

struct watcher {
	bool is_quiet;
	struct status_line status_line;
	struct collect_hooks hooks;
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

static void tell_of_start(void *context, const char *folder)
{
	const struct watcher *watcher = context;
	if (watcher->hooks.started)
		watcher->hooks.started(watcher->hooks.context, folder);
}

static struct choice analysis_choice(size_t index)
{
	const struct analysis *analysis = analysis_at(index);
	return analysis ? (struct choice){analysis->name, analysis->purpose} : (struct choice){0};
}

/* One rank speaks for a job, unless that would keep a large one from giving back its nodes. */
static struct error *finish(struct collect_hooks hooks, struct rank rank, const char *folder)
{
	enum {
		MOST_RANKS_SUMMARISED = 64
	};
	bool speaks = !rank.number && rank.count <= MOST_RANKS_SUMMARISED;
	if (speaks && rank.job)
		rank_await_others(folder);
	if (!speaks && !rank.number)
		fprintf(stderr, "attune: for the summary, run: attune report summary -r %s\n",
			folder);
	return hooks.finished(hooks.context, speaks ? folder : NULL);
}

struct error *collect_with(const struct arguments *arguments, struct collect_hooks hooks,
			   int *status)
{
	size_t index;
	TRY(operand_choice(arguments, "analysis", analysis_choice, &index));
	AUTO(symbol_search) struct symbol_search search = {0};
	TRY(read_search_options(arguments, &search));
	struct watcher watcher = {.is_quiet = option_given(arguments, "quiet"), .hooks = hooks};
	struct collection_request request = {
		.analysis = analysis_at(index),
		.plan = analysis_at(index)->plan,
		.folder = option_text(arguments, "result-dir"),
		.search = search,
		.observer = {&watcher, show_progress, tell_of_failure, tell_of_start},
	};
	AUTO(buffer) struct buffer texts = {0};
	TRY(read_plan(arguments, &texts, &request.plan));
	AUTO(arena) struct arena arena = {0};
	TRY(read_address(arguments, &arena, &request.address));
	request.plan.is_remote = request.address.kind != CARRIER_NONE;
	request.rank = rank_of_this_process(&arena);
	request.plan.is_one_of_many = request.rank.job != NULL;
	double megabytes = 0;
	TRY(option_number(arguments, "data-limit", 0.001, 1e9, &megabytes));
	request.data_limit = (uint64_t)(megabytes * (1 << 20));
	TRY(option_seconds(arguments, "ring-buffer", &request.time_kept));

	AUTO(collection) struct collection collection = {0};
	TRY(collection_run(&collection, &request));
	*status = collection.store_has_failed ? STATUS_OWN_FAILURE : collection.exit_status;
	if (collection.store_has_failed)
		return NULL;
	if (!collection.naming_was_skipped)
		return hooks.finished ? finish(hooks, request.rank, collection.result.folder)
				      : NULL;
	if (!watcher.is_quiet)
		print_error(&(struct error){
			.message = "interrupted while reading symbols; all samples are saved",
			.remedy = "'attune resolve' reads the rest"});
	return NULL;
}

static struct error *summarise(void *context, const char *folder)
{
	(void)context;
	return folder ? print_summary(folder) : NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	struct collect_hooks hooks = {.finished =
					      option_given(arguments, "quiet") ? NULL : summarise};
	return collect_with(arguments, hooks, status);
}

const struct verb collect_verb = {
	.name = "collect",
	.usage = "ANALYSIS [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
		 "       attune collect ANALYSIS [OPTION...] --target-pid N|--target-process "
		 "NAME|--system",
	.purpose = "profile a program that it runs, a running process, or the system",
	.choices_title = "Analyses",
	.choice_at = analysis_choice,
	.grammar = {(const struct option_spec *const[]){target_options, machine_options,
							sampling_options, agent_options, options,
							storage_options, search_options, NULL},
		    .operands_before_command = 1},
	.examples =
		"  attune collect hotspots -- ./server --port 8080\n"
		"  attune collect performance-snapshot -- ./server\n"
		"  attune collect hw-events --event cycles --event branch-misses -- ./sort\n"
		"  attune collect threading -- make -j8\n"
		"  attune collect call-graph --trace-module 'libsqlite3*' -- sqlite3 db .dump\n"
		"  attune collect memory-consumption --sample-bytes 524288 -- ./server\n"
		"  attune collect hotspots -r before --duration 10 -- ./simulate\n"
		"  attune collect hotspots --target-process postgres --ring-buffer 30\n"
		"  attune collect threading --target ssh:server --target-sudo --target-pid 4242\n"
		"  mpirun -n 64 attune collect hpc-performance -r job -- ./simulate\n"
		"  sudo attune collect hotspots --system --duration 5\n"
		"  attune collect hotspots --interval 0.1 -- sh -c 'sort big.txt | uniq -c'\n",
	.run = run,
	.exits_as_program = true,
};
