#include "cli/help.h"

#include "reports/display.h"

enum {
	NAME_WIDTH = 26,
	HELP_WIDTH = 80
};

void help_print_entry(const char *name, const char *text, int name_width)
{
	struct display display = {stdout, HELP_WIDTH, .wraps = true};
	if (strlen(name) + 2 > (size_t)name_width) {
		printf("  %s\n", name);
		name = "";
	}
	AUTO_FREE char *lead = must_format("  %-*s", name_width, name);
	display_paragraph(&display, TONE_PLAIN, lead, text);
}

void help_print_overview(const struct verb *const *verbs, size_t count)
{
	puts("attune shows where a program's time goes, down to the line and instruction.\n\n"
	     "Usage: attune VERB [ARGUMENT...]\n"
	     "       attune --help | --version\n\n"
	     "Verbs:");
	for (size_t i = 0; i < count; i++)
		help_print_entry(verbs[i]->name, verbs[i]->purpose, 10);
	puts("\nExamples:\n"
	     "  attune collect hotspots -- ./server --port 8080\n"
	     "  attune report top-down\n"
	     "  attune report source --function parse_request\n\n"
	     "'attune VERB --help' has each verb's options, and more examples. VTune's command\n"
	     "line works too: see 'attune -help'.");
}

static void print_option(const struct option_spec *spec)
{
	AUTO(buffer) struct buffer name = {0};
	if (spec->letter)
		put_format(&name, "-%c, ", spec->letter);
	put_format(&name, "%s--%s%s%s", spec->letter ? "" : "    ", spec->name,
		   spec->value ? " " : "", spec->value ?: "");
	help_print_entry(buffer_text(&name), spec->help, NAME_WIDTH);
}

void help_print_verb(const struct verb *verb)
{
	printf("attune %s: %s.\n\nUsage: attune %s %s\n", verb->name, verb->purpose, verb->name,
	       verb->usage);
	if (verb->choice_at)
		printf("\n%s:\n", verb->choices_title);
	for (size_t i = 0; verb->choice_at && verb->choice_at(i).name; i++)
		help_print_entry(verb->choice_at(i).name, verb->choice_at(i).purpose, 15);
	puts("\nOptions:");
	for (const struct option_spec *const *table = verb->grammar.tables; *table; table++)
		for (const struct option_spec *spec = *table; spec->name; spec++)
			print_option(spec);
	print_option(&(struct option_spec){"help", 'h', NULL, "show this help"});
	printf("\nExamples:\n%s", verb->examples);
}
