#include "analyses/hotspots.h"

#include <inttypes.h>
#include <math.h>

#include "analyses/managed.h"
#include "analyses/study.h"
#include "query/system_code.h"

enum {
	FEW_SAMPLES = 100,
	DOMINANT_PERCENT = 10,
	ALLOCATOR_PERCENT = 10,
	KERNEL_PERCENT = 25,
	SHORTEST_TELLING_RUN = 200 * NS_PER_MS,
};

static const struct profile_function *function_of(const struct study *study, uint64_t id)
{
	return &study->profile->functions.items[id];
}

/* The nearest function before `step` that is the user's own and another one; 0 if there is none. */
static uint32_t user_caller(const struct study *study, const step_list *path,
			    const struct step *step)
{
	uint32_t callee = step_function(study->profile, step);
	while (step > path->items) {
		uint32_t function = step_function(study->profile, --step);
		if (function != callee && !function_of(study, function)->is_system &&
		    function_of(study, function)->module)
			return function;
	}
	return 0;
}

static void put_main_caller(const struct study *study, const struct ranking *callers,
			    struct buffer *detail)
{
	if (callers->best)
		put_format(detail, "%s%.0f%% of that time comes from %s.", detail->count ? " " : "",
			   percent_of(callers->best_weight, callers->total),
			   study_function_name(study, callers->best));
}

/* A standard library's templates are compiled into the user's own module. */
static const char *origin_of(const struct study *study, const struct profile_function *function)
{
	const struct profile_module *module = &study->profile->modules.items[function->module];
	return !function->file || function->is_managed ||
			       is_system_code(module->kind, module->path, NULL)
		       ? module->name
		       : path_base_name(study->profile->files.items[function->file].path);
}

/* Nobody can mend a function of the garbage collector. */
static bool is_of_application(const struct study *study, const struct bucket *bucket)
{
	return study->selection->contexts.items[bucket->context].role == THREAD_OF_APPLICATION;
}

/* Nor the rest of a runtime's native code, but only the method that makes that run. */
static size_t charged_step(const struct study *study, const struct bucket *bucket, step_list *path)
{
	const struct profile *profile = study->profile;
	selection_path(study->selection, bucket, path);
	for (size_t step = path->count; step-- > 0;) {
		const struct profile_function *function =
			profile_function_at(profile, path->items[step].place);
		if (function->is_managed)
			return step;
		if (!profile->modules.items[function->module].is_runtime)
			break;
	}
	return path->count - 1;
}

static uint32_t charged_place(const struct study *study, const struct bucket *bucket,
			      step_list *path)
{
	const struct profile *profile = study->profile;
	uint32_t leaf = selection_leaf(study->selection, bucket, path);
	if (!profile->modules.items[profile_function_at(profile, leaf)->module].is_runtime)
		return leaf;
	size_t step = charged_step(study, bucket, path);
	return path->items[step].place;
}

static void explain_hottest(const struct study *study, uint32_t hottest, uint64_t weight)
{
	AUTO(ranking) struct ranking lines = {0}, callers = {0};
	AUTO_VECTOR step_list path = {0};
	uint64_t in_runtime = 0;
	vector_each(bucket, &study->selection->buckets) {
		struct place leaf =
			study->profile->places.items[charged_place(study, bucket, &path)];
		if (leaf.function != hottest || !is_of_application(study, bucket))
			continue;
		size_t step = charged_step(study, bucket, &path);
		in_runtime += step + 1 < path.count ? bucket_cpu_time(bucket) : 0;
		ranking_add(&lines, leaf.line ? pack_pair(leaf.file, leaf.line) : 0,
			    bucket_cpu_time(bucket));
		ranking_add(&callers, user_caller(study, &path, &path.items[step]),
			    bucket_cpu_time(bucket));
	}
	const struct profile_function *function = function_of(study, hottest);
	const struct profile_module *module = &study->profile->modules.items[function->module];
	AUTO(buffer) struct buffer detail = {0};
	put_main_caller(study, &callers, &detail);
	const char *space = detail.count ? " " : "";
	if (function->is_system)
		put_format(
			&detail,
			"%sIt is system code, from %s: call it less often, or give it less to do.",
			space, origin_of(study, function));
	else if (lines.best)
		put_format(&detail,
			   "%sIts hottest line is %s:%" PRIu32 ", with %.0f%% of all CPU time.",
			   space,
			   path_base_name(study->profile->files.items[lines.best >> 32].path),
			   (uint32_t)lines.best, share_of_cpu_time(study, lines.best_weight));
	else
		put_format(&detail, "%sIt is in %s.", space, module->name);
	if (share_of_cpu_time(study, in_runtime) >= 1)
		put_format(
			&detail,
			" %.0f%% of its time is in the runtime's own code, which tables list apart "
			"unless given --managed-mode managed.",
			percent_of(in_runtime, weight));
	study_add_finding(study,
			  STUDY_TEXT(study, "%s takes %.0f%% of the CPU time",
				     study_function_name(study, hottest),
				     share_of_cpu_time(study, weight)),
			  &detail);

	bool is_worth_reading = !function->is_system && (module->kind == OBJECT_NATIVE ||
							 function->is_managed || lines.best);
	study->findings->next_step = (struct evidence){!is_worth_reading ? "caller-callee"
						       : lines.best	 ? "source"
									 : "assembly",
						       function->name};
	study_cite(study, study->findings->next_step);
}

static void find_hottest(const struct study *study)
{
	AUTO(ranking) struct ranking functions = {0};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &study->selection->buckets) {
		uint32_t leaf = charged_place(study, bucket, &path);
		/* The mark of a stack that was not seen is in no module. */
		if (is_of_application(study, bucket) &&
		    profile_function_at(study->profile, leaf)->module)
			ranking_add(&functions, study->profile->places.items[leaf].function,
				    bucket_cpu_time(bucket));
	}
	if (share_of_cpu_time(study, functions.best_weight) >= DOMINANT_PERCENT) {
		explain_hottest(study, functions.best, functions.best_weight);
	} else if (functions.best) {
		findings_add(study->findings, "No single function dominates",
			     STUDY_TEXT(study,
					"The hottest, %s, takes %.1f%% of the CPU time. Look for "
					"a costly branch of the call tree instead.",
					study_function_name(study, functions.best),
					share_of_cpu_time(study, functions.best_weight)));
		study->findings->next_step = (struct evidence){"top-down"};
		study_cite(study, study->findings->next_step);
	}
}

/* Ranks the user's functions by the time that they spend in calls of some kind. */
static void rank_callers_of(const struct study *study,
			    bool (*is_of_kind)(const struct study *,
					       const struct profile_function *),
			    struct ranking *callers)
{
	bool *matches = ARENA_NEW(study->arena, bool, study->profile->functions.count);
	bool has_any = false;
	for (size_t id = 1; id < study->profile->functions.count; id++)
		has_any |= matches[id] = is_of_kind(study, function_of(study, id));
	if (!has_any)
		return;
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &study->selection->buckets) {
		selection_path(study->selection, bucket, &path);
		vector_each(step, &path) {
			if (matches[step_function(study->profile, step)]) {
				ranking_add(callers, user_caller(study, &path, step),
					    bucket_cpu_time(bucket));
				break;
			}
		}
	}
}

static bool is_kernel(const struct study *study, const struct profile_function *function)
{
	return study->profile->modules.items[function->module].kind == OBJECT_KERNEL;
}

static bool is_allocator(const struct study *study, const struct profile_function *function)
{
	static const char *const names[] = {
		"malloc",	  "calloc",	     "realloc",		 "free",
		"cfree",	  "aligned_alloc",   "posix_memalign",	 "operator new",
		"operator new[]", "operator delete", "operator delete[]"};
	array_each(name, names)
		if (text_equal(function->name, *name))
			return !is_kernel(study, function);
	return false;
}

static void find_costly_calls(const struct study *study)
{
	static const struct {
		bool (*is_of_kind)(const struct study *, const struct profile_function *);
		int least_percent;
		const char *subject, *advice;
	} kinds[] = {
		{is_kernel, KERNEL_PERCENT, "The kernel",
		 "That is system calls and page faults: make fewer and larger calls, and reuse "
		 "memory."},
		{is_allocator, ALLOCATOR_PERCENT, "Allocating and freeing memory",
		 "Reuse objects, or reserve room ahead."},
	};
	array_each(kind, kinds) {
		AUTO(ranking) struct ranking callers = {0};
		rank_callers_of(study, kind->is_of_kind, &callers);
		if (share_of_cpu_time(study, callers.total) < kind->least_percent)
			continue;
		AUTO(buffer) struct buffer detail = {0};
		put_main_caller(study, &callers, &detail);
		put_format(&detail, "%s%s", detail.count ? " " : "", kind->advice);
		study_add_finding(study,
				  STUDY_TEXT(study, "%s takes %.0f%% of the CPU time",
					     kind->subject,
					     share_of_cpu_time(study, callers.total)),
				  &detail);
		study_cite(study, (struct evidence){"bottom-up", .group_by = "module,function"});
	}
}

static void find_idleness(const struct study *study)
{
	const struct profile *profile = study->profile;
	uint64_t elapsed = profile->end_time - profile->start_time;
	uint64_t cpu_time = MAX(study->selection->totals[KNOWN_cpu_time],
				profile_sum(profile, FACT_accounted_cpu_time));
	if (!selection_is_accountable(study->selection) || elapsed < SHORTEST_TELLING_RUN ||
	    cpu_time >= elapsed / 2)
		return;
	findings_add(
		study->findings, "The program was mostly not running",
		STUDY_TEXT(study,
			   "It used %.3f s of CPU time in %.3f s. For the rest it slept, or "
			   "waited for I/O, a lock or a CPU, so faster code would gain little. "
			   "'attune collect threading' shows what it waits for.",
			   ns_to_seconds(cpu_time), ns_to_seconds(elapsed)));
	study_cite(study, (struct evidence){"timeline"});
}

static void find_scarcity(const struct study *study)
{
	uint64_t samples = study->selection->samples;
	if (samples >= FEW_SAMPLES || !study->profile->is_sampled)
		return;
	/* Two standard deviations of a share of one half. */
	const char *doubt =
		samples ? STUDY_TEXT(study, "A share may be off by %.0f percentage points. ",
				     100 / sqrt((double)samples))
			: "";
	findings_add(
		study->findings,
		samples ? "There are too few samples to rely on" : "No samples were taken",
		STUDY_TEXT(study, "%sProfile a longer run, or sample more often%s.", doubt,
			   profile_is_imported(study->profile) ? "" : ", as with --interval 0.1"));
}

/* By name, since a build or a script starts the same program again and again. */
static void find_busiest_program(const struct study *study)
{
	const struct profile *profile = study->profile;
	if (!text_equal(profile_text(profile, FACT_target, study->arena) ?: "",
			scope_name(SCOPE_SYSTEM)))
		return;
	AUTO(ranking) struct ranking programs = {0};
	AUTO(interner) struct interner names = {0};
	for (thread_id thread = 0; thread < profile->threads.count; thread++) {
		if (!study->selection->threads[thread].is_present)
			continue;
		const char *name =
			profile->processes.items[profile->threads.items[thread].process].name;
		ranking_add(&programs, interner_add(&names, bytes_of_text(name), NULL),
			    study->selection->threads[thread].cpu_time);
	}
	if (names.keys.count < 2 || !programs.best)
		return;
	const char *name = (const char *)interner_key(&names, programs.best).data;
	AUTO(buffer) struct buffer filter = {0};
	put_shell_word(&filter, STUDY_TEXT(study, "process=%s", name));
	findings_add(study->findings,
		     STUDY_TEXT(study, "The program %s takes %.0f%% of the CPU time", name,
				share_of_cpu_time(study, programs.best_weight)),
		     STUDY_TEXT(study,
				"To see it alone, give any report --filter %s. --group-by "
				"process lists the others.",
				buffer_text(&filter)));
	study_cite(study, (struct evidence){"bottom-up", .group_by = "process,function"});
}

static void find(const struct study *study)
{
	find_idleness(study);
	find_scarcity(study);
	find_busiest_program(study);
	find_hottest(study);
	study_runtime(study);
	find_costly_calls(study);
	study_spin(study);
}

const struct analysis hotspots_analysis = {
	.name = "hotspots",
	.suffix = "hs",
	.purpose = "where the CPU time goes, by function, line and instruction",
	.plan = {.interval = NS_PER_MS, .wishes = WISH_CPI},
	.metric = METRIC_CPU_TIME,
	.groupings =
		(const char *const[]){"function", "module,function", "source_file,function",
				      "source_line", "thread,function", "process,thread,function",
				      "function,thread", "function,tier", "role,function", NULL},
	.find = find,
};
