#include "cli/vtune/vtune.h"

#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/vtune/line.h"

static const struct option_spec action_options[] = {
	{"collect", 'c', "ANALYSIS", "profile a program, a running process or the system"},
	{"collect-with", 0, "runsa|runss", "the same, with the events of -knob event-config"},
	{"report", 'R', "REPORT", "print a report"},
	{"command", 'C', "COMMAND", "pause, resume, stop, mark, status or detach"},
	{"finalize", 'I', NULL, "add symbols and sources that were missing"},
	{"import", 0, "FILE", "make a result of a perf recording"},
	{"archive", 0, NULL, "check that a result is whole; it needs no other file"},
	{"version", 'V', NULL, "print the version"},
	{0},
};

static const struct option_spec honoured_options[] = {
	{"result-dir", 'r', "DIR", "the result; @@@ is a counter, and {at} the analysis"},
	{"user-data-dir", 0, "DIR", "where that starts"},
	{"search-dir", 0, "DIR", "for binaries and debug files"},
	{"source-search-dir", 0, "DIR", "for source files"},
	{"quiet", 'q', NULL, "no status lines"},
	{"verbose", 'v', NULL, "also print attune's own command for it"},
	{"knob", 'k', "NAME=VALUE", "a setting of the analysis"},
	{"duration", 'd', "SECONDS", "or unlimited; without a target, of the whole system"},
	{"target-pid", 0, "N", "attach to this process"},
	{"target-process", 0, "NAME", "attach to the process of this name"},
	{"target-system", 0, "TARGET", "ssh:[USER@]HOST[:PORT], or android[:DEVICE]"},
	{"analyze-system", 0, NULL, "profile every process"},
	{"start-paused", 0, NULL, "until -command resume, or the program's own"},
	{"resume-after", 0, "SECONDS", "start paused, and resume then"},
	{"data-limit", 0, "MB", "0 for none (default: 1000)"},
	{"ring-buffer", 0, "SECONDS", "keep only the last so many"},
	{"app-working-dir", 0, "DIR", "where the program runs"},
	{"return-app-exitcode", 0, NULL, "exit with the program's status"},
	{"no-summary", 0, NULL, "print none after a collection"},
	{"group-by", 0, "KEY,...", "what a row stands for; ? lists the keys"},
	{"filter", 0, "KEY=VALUE", "or KEY!=VALUE; ? lists the keys"},
	{"column", 0, "TEXT,...", "only the columns with that in their names; ? lists them"},
	{"sort-asc", 's', "COLUMN,...", "the least first"},
	{"sort-desc", 'S', "COLUMN,...", "the greatest first"},
	{"limit", 0, "N", "at most N rows"},
	{"format", 0, "text|csv|html", "html is for the summary"},
	{"csv-delimiter", 0, "TEXT",
	 "a character, or comma, semicolon, colon or tab (the default)"},
	{"report-output", 0, "FILE", "instead of standard output"},
	{"report-width", 0, "N", "cut the names in a text report to fit"},
	{"report-knob", 0, "NAME=VALUE", "show-issues, or the timeline's bin-count"},
	{"show-as", 0, "values|percent|samples", "of amounts"},
	{"source-object", 0, "function=NAME", "its lines, or with -group-by address its assembly"},
	{"time-filter", 0, "BEGIN:END", "in seconds"},
	{"call-stack-mode", 0, "all|user-plus-one|user-only", "(default: user-plus-one)"},
	{"inline-mode", 0, "on|off", "whether inlined functions are rows"},
	{"loop-mode", 0, "function-only|loop-only|loop-and-function", "whether loops are"},
	{"mrte-mode", 0, "auto|native|managed|mixed", "which code a report shows"},
	{0},
};

/* They say what holds anyway, or undo one of the above. */
static const struct option_spec plain_options[] = {
	{"summary"},
	{"follow-child"},
	{"no-analyze-system"},
	{"no-start-paused"},
	{"no-return-app-exitcode"},
	{"no-allow-multiple-runs"},
	{"no-trace-mpi"},
	{"no-discard-raw-data"},
	{"auto-finalize"},
	{0},
};

static const struct option_spec needless_options[] = {
	{"strategy", 0, "TEXT"},
	{"run-pass-thru", 0, "TEXT"},
	{"finalization-mode", 0, "MODE"},
	{"no-auto-finalize"},
	{"discard-raw-data"},
	{"allow-multiple-runs"},
	{"target-duration-type", 0, "TYPE"},
	{"target-tmp-dir", 0, "DIR"},
	{"target-install-dir", 0, "DIR"},
	{"slow-frames-threshold", 0, "N"},
	{"fast-frames-threshold", 0, "N"},
	{"log-to", 0, "DIR"},
	{"trace-mpi"},
	{0},
};

/* Each with its remedy. */
static const struct option_spec refused_options[] = {
	{"cpu-mask", 0, "LIST", "collect on all CPUs, and report with -filter cpuid=N"},
	{"no-follow-child", 0, NULL, "collect all, and report with -filter process=NAME"},
	{"custom-collector", 0, "COMMAND", "run that beside the collection"},
	{"cumulative-threshold-percent", 0, "N", "use -limit"},
	{0},
};

static const struct option_spec *const tables[] = {
	action_options, honoured_options, plain_options, needless_options, refused_options, NULL};

static bool is_among(const struct option_spec *spec, const struct option_spec *table)
{
	for (; table->name; table++)
		if (table == spec)
			return true;
	return false;
}

static bool starts_some_option(const char *word)
{
	size_t dashes = strspn(word, "-"), length = strcspn(word + dashes, "=");
	for (const struct option_spec *const *table = tables; *table; table++)
		for (const struct option_spec *spec = *table; spec->name; spec++)
			if (dashes && length &&
			    (strncmp(spec->name, word + dashes, length) == 0 ||
			     (length == 1 && spec->letter == word[dashes])))
				return true;
	return false;
}

bool is_vtune_command_line(int count, char **words)
{
	const char *name = count ? path_base_name(words[0]) : "",
		   *first = count > 1 ? words[1] : "";
	if (text_equal(name, "vtune") || text_equal(name, "amplxe-cl") ||
	    text_equal(first, "-help"))
		return true;
	return !text_equal(first, "--version") && starts_some_option(first);
}

static void print_names(const char *title, const char *(*name_at)(size_t))
{
	printf("\n%s:\n", title);
	for (size_t i = 0; name_at(i); i++)
		printf("    %s\n", name_at(i));
}

static void print_options(const char *title, const struct option_spec *spec)
{
	enum {
		NAME_WIDTH = 28
	};
	printf("\n%s:\n", title);
	for (; spec->name; spec++) {
		AUTO_FREE char *letter = spec->letter ? must_format("-%c, ", spec->letter) : NULL;
		AUTO_FREE char *name =
			must_format("%s-%s %s", letter ?: "", spec->name, spec->value ?: "");
		help_print_entry(name, spec->help ?: "", NAME_WIDTH);
	}
}

static void print_help(const char *action)
{
	puts("attune takes the command line of Intel's VTune Profiler.\n\n"
	     "Usage: vtune -ACTION [-OPTION...] [[--] PROGRAM [ARGUMENT...]]");
	if (!action)
		print_options("Actions", action_options);
	if (!action || text_starts_with(action, "collect"))
		print_names("Analysis types", vtune_analysis_at);
	if (!action || text_equal(action, "report"))
		print_names("Reports", vtune_report_at);
	print_options("Options", honoured_options);
	print_options("Accepted, and not needed", needless_options);
	print_options("Refused", refused_options);
}

static struct error *print_version(struct vtune_line *line, const char *subject, int *status)
{
	(void)line;
	(void)subject;
	(void)status;
	puts("attune " ATTUNE_VERSION ", with the command line of VTune");
	return NULL;
}

static struct error *sort_options(struct vtune_line *line, const struct given_option **action)
{
	vector_each(option, &line->arguments.options) {
		const struct option_spec *spec = option->spec;
		if (is_among(spec, needless_options) &&
		    option == option_given(&line->arguments, spec->name))
			vtune_ignore(line, "", spec->name);
		if (is_among(spec, refused_options) &&
		    !(text_equal(spec->name, "no-follow-child") &&
		      vtune_switch(line, "follow-child", true)))
			return error_remedy(error_new("attune cannot honour -%s", spec->name), "%s",
					    spec->help);
		if (is_among(spec, action_options) && *action)
			return error_remedy(error_usage("-%s and -%s cannot share a call",
							(*action)->spec->name, spec->name),
					    "run one after the other");
		*action = is_among(spec, action_options) ? option : *action;
	}
	return NULL;
}

struct error *vtune_run(int count, char **words, int *status)
{
	/* In the order of their options. */
	static vtune_action *const actions[] = {vtune_collect, vtune_collect_with, vtune_report,
						vtune_command, vtune_finalize,	   vtune_import,
						vtune_archive, print_version};
	AUTO(vtune_line) struct vtune_line line = {0};
	const text_list *operands = &line.arguments.operands;
	TRY(arguments_parse(&line.arguments, (struct grammar){tables, .is_loose = true}, count,
			    words));
	const struct given_option *action = NULL;
	TRY(sort_options(&line, &action));
	if (line.arguments.wants_help) {
		print_help(action	     ? action->spec->name
			   : operands->count ? operands->items[0]
					     : NULL);
		return NULL;
	}
	if (!action)
		return error_remedy(error_usage("no action was given"),
				    "give one such as -collect or -report; -help lists them");
	if (operands->count && !text_starts_with(action->spec->name, "collect"))
		return error_remedy(error_usage("unexpected argument '%s'", operands->items[0]),
				    "a result is named with -r DIR");
	struct error *error = actions[action->spec - action_options](&line, action->value, status);
	fflush(stdout);
	if (!error)
		vtune_tell_notes(&line);
	return error;
}
