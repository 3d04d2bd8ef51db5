#include <errno.h>
#include <fcntl.h>
#include <locale.h>

#include "base/text.h"
#include "binary/elf_file.h"
#include "cli/help.h"
#include "cli/vtune/vtune.h"
#include "reports/display.h"

static const struct verb *const verbs[] = {&collect_verb, &report_verb,	 &gui_verb,
					   &compare_verb, &import_verb,	 &export_verb,
					   &control_verb, &resolve_verb, &doctor_verb};

void print_error(const struct error *error)
{
	struct display display = display_for(stderr);
	display_line(&display, TONE_PLAIN, "attune: ", error->message);
	if (error->remedy)
		display_line(&display, TONE_PLAIN, "  hint: ", error->remedy);
}

static int status_of_error(const struct verb *verb, const struct error *error)
{
	if (!verb || !verb->exits_as_program)
		return error->kind == ERROR_USAGE ? 2 : 1;
	return error_status_beside_program(error);
}

static struct error *find_verb(const char *name, const struct verb **found)
{
	AUTO(buffer) struct buffer names = {0};
	array_each(verb, verbs) {
		if (name && text_equal((*verb)->name, name)) {
			*found = *verb;
			return NULL;
		}
		put_format(&names, "%s%s", names.count ? ", " : "", (*verb)->name);
	}
	struct error *error =
		name ? error_usage("unknown %s '%s'", *name == '-' ? "option" : "verb", name)
		     : error_usage("no verb was given");
	return error_remedy(error, "the verbs are %s; see 'attune --help'", buffer_text(&names));
}

/* `words` starts after the program's name. */
static struct error *dispatch(int count, char **words, const struct verb **verb, int *status)
{
	const char *first = count ? words[0] : "";
	if (text_equal(first, "--version")) {
		puts("attune " ATTUNE_VERSION);
		return NULL;
	}
	bool wants_help =
		text_equal(first, "--help") || text_equal(first, "-h") || text_equal(first, "help");
	if (wants_help && count == 1) {
		help_print_overview(verbs, ARRAY_SIZE(verbs));
		return NULL;
	}
	TRY(find_verb(words[wants_help], verb));
	AUTO(arguments) struct arguments arguments = {.wants_help = wants_help};
	if (!wants_help)
		TRY(arguments_parse(&arguments, (*verb)->grammar, count, words));
	if (!arguments.wants_help)
		return (*verb)->run(&arguments, status);
	help_print_verb(*verb);
	return NULL;
}

/* A closed standard stream would be taken by a file of ours. The program finds it closed again. */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0)
			open("/dev/null", O_RDONLY | O_CLOEXEC);
}

int main(int argc, char **argv)
{
	reserve_standard_streams();
	setlocale(LC_CTYPE, "C.UTF-8");
	elf_library_init();
	const struct verb *verb = NULL;
	int status = 0;
	bool is_vtune = is_vtune_command_line(argc, argv);
	struct error *error = is_vtune ? vtune_run(argc, argv, &status)
				       : dispatch(argc - 1, argv + 1, &verb, &status);
	if (!error && (fflush(stdout) != 0 || ferror(stdout)))
		error = error_remedy(error_os(errno, "cannot write the output"),
				     "make room, or send it elsewhere");
	if (error) {
		(is_vtune ? vtune_print_error : print_error)(error);
		status = status_of_error(verb, error);
		error_free(error);
	}
	return status;
}
