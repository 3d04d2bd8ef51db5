/* The actions that neither collect nor report. */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "cli/shared_options.h"
#include "cli/vtune/folders.h"
#include "cli/vtune/report.h"
#include "reports/display.h"
#include "run/control.h"
#include "run/result_folder.h"

static struct error *find_result(struct vtune_line *line, const char **folder)
{
	return vtune_find_folder(line, option_text(&line->arguments, "result-dir"), folder);
}

static struct error *print_status(struct vtune_line *line, const char *folder,
				  const struct progress *progress)
{
	AUTO(part) struct part part = {0};
	TRY(result_read_facts(folder, &line->arena, &part));
	const char *command = part.facts[FACT_command].text ?: "";
	const char *program = arena_copy(&line->arena, command, strcspn(command, " "));
	printf("PID=%" PRIu64 " STATE=%s NAME=%s\n",
	       part.facts[FACT_root_pid].number ?: part.facts[FACT_target_pid].number,
	       progress->state == STATE_RUNNING	 ? "RESUME"
	       : progress->state == STATE_ENDING ? "STOP"
						 : "PAUSE",
	       text_printable(&line->arena, path_base_name(program)));
	return NULL;
}

/* To stop is to detach, unless attune launched the program. */
static struct error *check_for_detaching(struct vtune_line *line, const char *folder)
{
	AUTO(part) struct part part = {0};
	TRY(result_read_facts(folder, &line->arena, &part));
	return part.facts[FACT_command].text
		       ? error_remedy(error_new("attune cannot honour -command detach for a "
						"program that it launched"),
				      "-command pause leaves that running unsampled")
		       : NULL;
}

struct error *vtune_command(struct vtune_line *line, const char *subject, int *status)
{
	(void)status;
	static const struct {
		const char *name;
		enum control_action action;
		const char *outcome;
	} commands[] = {
		{"pause", CONTROL_PAUSE, "paused"}, {"resume", CONTROL_RESUME, "resumed"},
		{"stop", CONTROL_STOP, "stopped"},  {"detach", CONTROL_STOP, "detached"},
		{"mark", CONTROL_MARK, "marked"},   {"status", CONTROL_STATUS},
		{"cancel", CONTROL_ACTION_COUNT},
	};
	size_t index;
	const char *folder;
	TRY(VTUNE_CHOOSE("command", subject, commands, &index));
	if (commands[index].action == CONTROL_ACTION_COUNT)
		return error_remedy(error_new("attune cannot honour -command cancel"),
				    "use -command stop, and delete the result");
	TRY(find_result(line, &folder));
	if (text_equal(commands[index].name, "detach"))
		TRY(check_for_detaching(line, folder));
	struct progress progress;
	TRY(control_send(folder, &(struct control_request){commands[index].action, "mark"},
			 &progress));
	if (!commands[index].outcome)
		return print_status(line, folder, &progress);
	if (commands[index].action == CONTROL_RESUME && progress.state == STATE_FULL)
		return error_remedy(error_new("the collection has reached its data limit"),
				    "collect again with a higher -data-limit");
	vtune_say(line, "Collection %s.", commands[index].outcome);
	return NULL;
}

static struct error *resolve(struct vtune_line *line, const char **folder)
{
	TRY(find_result(line, folder));
	AUTO(translation) struct translation translation = {&resolve_verb};
	translation_add_search_folders(&translation, line);
	AUTO(symbol_search) struct symbol_search search = {0};
	TRY(read_search_options(&translation.arguments, &search));
	AUTO(resolution) struct resolution resolution = {0};
	return result_resolve(*folder, &search, &resolution);
}

static struct error *summarise(struct vtune_line *line, const char *folder)
{
	return vtune_switch(line, "summary", true) ? vtune_print_summary(line, folder) : NULL;
}

struct error *vtune_finalize(struct vtune_line *line, const char *subject, int *status)
{
	(void)subject;
	(void)status;
	const char *folder;
	TRY(resolve(line, &folder));
	return summarise(line, folder);
}

struct error *vtune_archive(struct vtune_line *line, const char *subject, int *status)
{
	(void)subject;
	(void)status;
	const char *folder;
	TRY(resolve(line, &folder));
	vtune_say(line, "'%s' holds its names, sources and code, and opens on any machine.",
		  folder);
	return NULL;
}

struct error *vtune_import(struct vtune_line *line, const char *subject, int *status)
{
	AUTO(translation) struct translation translation = {&import_verb};
	const char *folder = vtune_new_folder(line, "");
	vector_push(&translation.arguments.operands, subject);
	translation_add(&translation, "result-dir", folder);
	translation_add_search_folders(&translation, line);
	translation_show(&translation, line);
	translation_add(&translation, "quiet", NULL);
	TRY(import_verb.run(&translation.arguments, status));
	return summarise(line, folder);
}
