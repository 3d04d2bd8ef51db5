#include "cli/plan_options.h"

#include "base/clock.h"
#include "base/cursor.h"

const struct option_spec target_options[] = {
	{"target-pid", 0, "N",
	 "attach to this process, with the threads and children that it starts"},
	{"target-process", 0, "NAME", "attach to the one process of this name"},
	{"symbol-path", 0, "PATH",
	 "on Windows: where to look for PDBs, besides each file's folder and _NT_SYMBOL_PATH"},
	{"system", 0, NULL, "profile every process; with a program, for as long as that runs"},
	{"cgroup", 0, "PATH", "narrow --system to this cgroup and those below it"},
	{0},
};

const struct option_spec machine_options[] = {
	{"target", 0, "MACHINE",
	 "another one: ssh:[USER@]HOST[:PORT], adb[:SERIAL] for Android, or windows from WSL or "
	 "through Wine. ATTUNE_SSH, ATTUNE_ADB and ATTUNE_WINE replace the clients' commands"},
	{"target-sudo", 0, NULL, "run as root there, through sudo or Android's su"},
	{0},
};

const struct option_spec sampling_options[] = {
	{"duration", 'd', "SECONDS",
	 "stop after this long; a launched program gets SIGTERM (default: until it ends, or "
	 "Ctrl-C)"},
	{"interval", 0, "MS",
	 "CPU time between samples, 0.01 to 1000; counters are read every 10 of these (default: 1, "
	 "and 10 for performance-snapshot and counter-monitor)"},
	{"event", 0, "NAME[:PERIOD]",
	 "also sample this event, every PERIOD occurrences, or for the monitors count it; "
	 "repeatable, and '{A,B}' is a group. 'attune doctor' lists the names"},
	{"engine", 0, "auto|bpf|perf|ptrace",
	 "how to sample (default: the first that is permitted)"},
	{"stack-limit", 0, "MB", "how deep a stack bpf and ptrace follow, up to 64 (default: 1)"},
	{"precise-lines", 0, "auto|on|off",
	 "have a JVM record a line for each instruction, by writing one byte of its memory "
	 "(default: auto, only in one that attune launches)"},
	{"start-paused", 0, NULL, "take no samples until 'attune control resume'"},
	{"resume-after", 0, "SECONDS", "start paused, and resume after this long"},
	{0},
};

const struct option_spec agent_options[] = {
	{"annotations", 0, "on|off",
	 "whether a launched program's tasks, marks, counters and pauses are heard, through ITT or "
	 "attune's API (default: on)"},
	{"trace-module", 0, "PATTERN",
	 "for call-graph: trace the files with this name or path; repeatable (default: the "
	 "program, and libraries outside /lib and /usr/lib)"},
	{"trace-function", 0, "PATTERN", "for call-graph: trace only these functions; repeatable"},
	{"skip-function", 0, "PATTERN", "for call-graph: do not trace these; repeatable"},
	{"sample-bytes", 0, "N",
	 "for memory-consumption: take about one allocation in so many bytes, such as 524288 "
	 "(default: all)"},
	{0},
};

const struct option_spec storage_options[] = {
	{"data-limit", 0, "MB", "stop sampling once the result is this large"},
	{"ring-buffer", 0, "SECONDS", "keep only the last so many seconds"},
	{"no-source", 0, NULL, "keep source text out of the result"},
	{0},
};

struct error *option_seconds(const struct arguments *arguments, const char *name, uint64_t *value)
{
	double seconds = ns_to_seconds(*value);
	TRY(option_number(arguments, name, 0.001, 1e8, &seconds));
	*value = (uint64_t)(seconds * NS_PER_SECOND + 0.5);
	return NULL;
}

struct error *read_address(const struct arguments *arguments, struct arena *arena,
			   struct target_address *address)
{
	*address = (struct target_address){0};
	if (option_given(arguments, "target"))
		TRY(target_address_parse(address, option_text(arguments, "target"), arena));
	address->wants_root = option_given(arguments, "target-sudo");
	return address->wants_root && !address->kind
		       ? error_remedy(error_usage("--target-sudo is for another machine"),
				      "give --target, or write: sudo attune")
		       : NULL;
}

static struct error *read_target(const struct arguments *arguments, struct plan *plan)
{
	const char *pid = option_text(arguments, "target-pid");
	plan->pid = pid && !pid[strspn(pid, "0123456789")] && strlen(pid) < 10
			    ? strtoul(pid, NULL, 10)
			    : 0;
	if (pid && !plan->pid)
		return error_remedy(error_usage("'%s' is not a pid", pid),
				    "give one process's number, or its name with --target-process");
	plan->process_name = option_text(arguments, "target-process");
	if (plan->process_name && !*plan->process_name)
		return error_remedy(error_usage("the process's name is empty"),
				    "write --target-process NAME");
	plan->symbol_path = option_text(arguments, "symbol-path");
	plan->cgroup = option_text(arguments, "cgroup");
	bool is_system = option_given(arguments, "system");
	if (plan->cgroup && (!is_system || !*plan->cgroup))
		return error_remedy(error_usage("--cgroup narrows --system to a path"),
				    "write --system --cgroup PATH");
	int targets =
		(pid != NULL) + (plan->process_name != NULL) + (is_system || plan->command.size);
	if (targets > 1)
		return error_remedy(error_usage("more than one target was named"),
				    "give a program, --target-pid, --target-process or --system");
	if (!targets)
		return error_remedy(error_usage("no program was named"),
				    "write: attune collect %s -- PROGRAM [ARGUMENT...], or give "
				    "--target-pid N, --target-process NAME or --system",
				    arguments->operands.items[0]);
	plan->scope = is_system ? SCOPE_SYSTEM : plan->command.size ? SCOPE_LAUNCH : SCOPE_ATTACH;
	return NULL;
}

static struct error *add_text(void *texts, const char *value)
{
	put_cstr(texts, value);
	return NULL;
}

static struct error *read_lists(const struct arguments *arguments, struct buffer *texts,
				struct plan *plan)
{
	const struct {
		const char *option;
		struct bytes *list;
	} lists[] = {{"event", &plan->events},
		     {"trace-module", &plan->traced_modules},
		     {"trace-function", &plan->traced_functions},
		     {"skip-function", &plan->skipped_functions}};
	array_each(item, lists) {
		size_t before = texts->count;
		TRY(option_each(arguments, item->option, add_text, texts));
		item->list->size = texts->count - before;
	}
	for (size_t i = 1; i < arguments->operands.count; i++)
		put_cstr(texts, arguments->operands.items[i]);
	struct cursor all = cursor_over(buffer_bytes(texts));
	array_each(item, lists)
		*item->list = take_bytes(&all, item->list->size);
	plan->command = take_bytes(&all, cursor_left(&all));
	return NULL;
}

static struct error *read_agent_options(const struct arguments *arguments, struct plan *plan)
{
	static const struct {
		const char *option, *analysis;
		enum agent_job job;
	} owners[] = {{"trace-module", "call-graph", JOB_OF_CALLS},
		      {"trace-function", "call-graph", JOB_OF_CALLS},
		      {"skip-function", "call-graph", JOB_OF_CALLS},
		      {"sample-bytes", "memory-consumption", JOB_OF_HEAP}};
	array_each(owner, owners)
		if (option_given(arguments, owner->option) && plan->agent_job != owner->job)
			return error_remedy(
				error_usage("--%s is for %s", owner->option, owner->analysis),
				"leave it out, or write: attune collect %s", owner->analysis);
	unsigned is_deaf = false;
	double bytes = 0;
	TRY(option_choice(arguments, "annotations", &is_deaf));
	TRY(option_number(arguments, "sample-bytes", 16, 1 << 30, &bytes));
	plan->allocation_interval = (uint64_t)bytes;
	plan->ignores_annotations = is_deaf;
	if (plan->agent_job <= JOB_OF_ANNOTATIONS) {
		plan->agent_job = is_deaf ? JOB_NONE : JOB_OF_ANNOTATIONS;
		return NULL;
	}
	const char *analysis = arguments->operands.items[0];
	if (plan->scope != SCOPE_LAUNCH)
		return error_remedy(
			error_usage("%s works from inside a program that it starts", analysis),
			"write: attune collect %s -- PROGRAM; hotspots can attach", analysis);
	if (plan_is_for_agents(plan) && (plan->events.size || plan->engine))
		return error_remedy(error_usage("%s takes no samples", analysis),
				    "leave --event and --engine out");
	return NULL;
}

struct error *read_plan(const struct arguments *arguments, struct buffer *texts, struct plan *plan)
{
	double interval = (double)plan->interval / NS_PER_MS, megabytes = 1;
	unsigned engine = 0;
	TRY(option_number(arguments, "interval", 0.01, 1000, &interval));
	TRY(option_number(arguments, "stack-limit", 0.0625, 64, &megabytes));
	TRY(option_choice(arguments, "engine", &engine));
	TRY(option_seconds(arguments, "duration", &plan->duration));
	TRY(option_seconds(arguments, "resume-after", &plan->resume_after));
	plan->interval = (uint64_t)(interval * NS_PER_MS + 0.5);
	plan->stack_limit = (uint64_t)(megabytes * DEFAULT_STACK_LIMIT);
	plan->engine = engine ? option_text(arguments, "engine") : NULL;
	plan->starts_paused = plan->resume_after || option_given(arguments, "start-paused");
	TRY(read_lists(arguments, texts, plan));
	TRY(read_target(arguments, plan));
	TRY(read_agent_options(arguments, plan));
	enum {
		AUTOMATIC,
		ON
	};
	unsigned precise_lines = AUTOMATIC;
	TRY(option_choice(arguments, "precise-lines", &precise_lines));
	plan->wants_precise_lines =
		precise_lines == ON || (precise_lines == AUTOMATIC && plan->scope == SCOPE_LAUNCH);
	return NULL;
}
