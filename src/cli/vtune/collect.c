#include "cli/collect.h"

#include <errno.h>
#include <sys/utsname.h>

#include "analyses/analysis.h"
#include "base/text.h"
#include "cli/vtune/folders.h"
#include "cli/vtune/knobs.h"
#include "cli/vtune/report.h"
#include "run/rank.h"

#define USUAL_DATA_LIMIT "1000"

struct analysis_type {
	const char *name, *suffix;
	const char *ours; /* NULL if it has the same name */
	bool is_of_system;
};

static const struct analysis_type types[] = {
	{"hotspots", "hs"},
	{"threading", "tr"},
	{"performance-snapshot", "ps"},
	{"uarch-exploration", "ue"},
	{"memory-access", "macc"},
	{"memory-consumption", "mc"},
	{"io", "io"},
	{"hpc-performance", "hpc"},
	{"system-overview", "so", "hotspots", .is_of_system = true},
	{"gpu-offload", "go", "offload"},
	{"fpga-interaction", "fi", "offload"},
	{"gpu-hotspots", "gh"},
	{"graphics-rendering", "gr"},
	{"anomaly-detection", "ad"},
	{"throttling", "th"},
	{"platform-profiler", "pp"},
	/* Those of older versions. */
	{"advanced-hotspots", "ah", "hotspots"},
	{"lightweight-hotspots", "lh", "hotspots"},
	{"concurrency", "cc", "threading"},
	{"locksandwaits", "lw", "threading"},
	{"general-exploration", "ge", "uarch-exploration"},
	{"disk-io", "dio", "io"},
};

static const struct analysis *analysis_for(const struct analysis_type *type)
{
	return analysis_named(type->ours ?: type->name);
}

const char *vtune_analysis_at(size_t index)
{
	array_each(type, types)
		if (analysis_for(type) && !index--)
			return type->name;
	return NULL;
}

struct outcome {
	struct vtune_line *line;
	bool is_saved;
};

static void tell_of_start(void *context, const char *folder)
{
	const struct outcome *outcome = context;
	vtune_say(outcome->line,
		  "Collection started. To stop it, press Ctrl-C, or run: vtune -r %s -command stop",
		  folder);
}

static struct error *tell_of_end(void *context, const char *folder)
{
	struct outcome *outcome = context;
	outcome->is_saved = true;
	vtune_say(outcome->line, "Collection stopped.");
	return folder && vtune_switch(outcome->line, "summary", true)
		       ? vtune_print_summary(outcome->line, folder)
		       : NULL;
}

/* Returns whether one of them names a target. */
static bool translate_options(struct vtune_line *line, struct translation *translation)
{
	const struct arguments *given = &line->arguments;
	array_each(name, ((const char *const[]){"target-pid", "target-process", "resume-after"}))
		if (option_given(given, *name))
			translation_add(translation, *name, option_text(given, *name));
	/* To VTune, 0 is none. */
	array_each(name, ((const char *const[]){"duration", "ring-buffer", "data-limit"})) {
		const char *value = option_text(given, *name)
					    ?: text_equal(*name, "data-limit") ? USUAL_DATA_LIMIT
									       : "0";
		if (!text_equal(value, "0") && !text_equal(value, "unlimited"))
			translation_add(translation, *name, value);
	}
	if (vtune_switch(line, "start-paused", false))
		translation_add(translation, "start-paused", NULL);
	const char *system = option_text(given, "target-system");
	if (system)
		translation_add(
			translation, "target",
			text_starts_with(system, "android")
				? arena_format(&line->arena, "adb%s", system + strlen("android"))
				: system);
	if (option_given(given, "quiet"))
		translation_add(translation, "quiet", NULL);
	if (option_given(given, "mrte-mode"))
		vtune_note(line, "All code is collected; give -mrte-mode to -report.");
	translation_add_search_folders(translation, line);
	return option_given(given, "target-pid") || option_given(given, "target-process");
}

/* A program is found from where the command is typed, and only then from where it runs. */
static struct error *enter_working_folder(struct vtune_line *line, text_list *operands)
{
	const char *folder = option_text(&line->arguments, "app-working-dir");
	if (!folder || operands->count < 2)
		return NULL;
	if (option_given(&line->arguments, "target-system"))
		return error_remedy(
			error_new("attune cannot honour -app-working-dir on another machine"),
			"write the program as: env -C DIR PROGRAM");
	if (strchr(operands->items[1], '/') && access(operands->items[1], F_OK) == 0)
		operands->items[1] = absolute_path(&line->arena, operands->items[1]);
	if (chdir(folder) < 0)
		return error_remedy(error_os(errno, "cannot enter '%s'", folder),
				    "give -app-working-dir a folder");
	AUTO_FREE char *here = getcwd(NULL, 0);
	if (here && getenv("PWD"))
		setenv("PWD", here, true);
	return NULL;
}

/* Scripts expect a result for each host of an MPI job. */
static const char *folder_on_this_host(struct vtune_line *line, const char *folder)
{
	struct utsname system;
	return rank_of_this_process(&line->arena).job && uname(&system) == 0
		       ? arena_format(&line->arena, "%s.%s", folder, system.nodename)
		       : folder;
}

static struct error *collect(struct vtune_line *line, const struct analysis_type *type, int *status)
{
	AUTO(translation) struct translation translation = {&collect_verb};
	text_list *operands = &translation.arguments.operands;
	TRY(translate_knobs(line, &translation));
	if (!analysis_for(type))
		return error_remedy(error_new("attune has no analysis like %s", type->name),
				    "'-help collect' lists those that it has");
	vector_push(operands, analysis_for(type)->name);
	vector_each(word, &line->arguments.operands)
		vector_push(operands, *word);
	bool is_attached = translate_options(line, &translation);
	bool has_target = is_attached || operands->count > 1;
	if (!has_target && !option_given(&line->arguments, "duration"))
		return error_remedy(error_usage("no target was named"),
				    "give a program, -target-pid or -target-process; for the whole "
				    "system, give -duration");
	if (!has_target || vtune_switch(line, "analyze-system", type->is_of_system && !is_attached))
		translation_add(&translation, "system", NULL);
	translation_add(&translation, "result-dir",
			folder_on_this_host(line, vtune_new_folder(line, type->suffix)));
	TRY(enter_working_folder(line, operands));
	translation_show(&translation, line);
	vtune_tell_notes(line);
	struct outcome outcome = {line};
	int own_status = 0;
	TRY(collect_with(&translation.arguments,
			 (struct collect_hooks){&outcome, tell_of_start, tell_of_end},
			 &own_status));
	*status = !outcome.is_saved				     ? 1
		  : vtune_switch(line, "return-app-exitcode", false) ? own_status
								     : 0;
	return NULL;
}

struct error *vtune_collect(struct vtune_line *line, const char *subject, int *status)
{
	size_t index;
	TRY(VTUNE_CHOOSE("analysis type", subject, types, &index));
	return collect(line, &types[index], status);
}

struct error *vtune_collect_with(struct vtune_line *line, const char *subject, int *status)
{
	static const struct analysis_type collectors[] = {{"runsa", "runsa", "hw-events"},
							  {"runss", "runss", "hotspots"}};
	size_t index;
	TRY(VTUNE_CHOOSE("collector", subject, collectors, &index));
	return collect(line, &collectors[index], status);
}
