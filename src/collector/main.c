#include <fcntl.h>
#include <stdio.h>

#include "base/text.h"
#include "binary/elf_file.h"
#include "collector/alone.h"
#include "collector/collector.h"
#include "collector/relay.h"

static int report(struct error *error)
{
	if (!error)
		return 0;
	fprintf(stderr, "attune-collect: %s\n%s%s%s", error->message,
		error->remedy ? "  hint: " : "", error->remedy ?: "", error->remedy ? "\n" : "");
	int status = error_status_beside_program(error);
	error_free(error);
	return status;
}

static int run_alone(const char *path, char *const *command)
{
	int status = 0;
	return report(collect_into_file(path, command, &status)) ?: status;
}

int main(int argc, char **argv)
{
	elf_library_init();
	if (argc > 4 && text_equal(argv[1], "-o") && text_equal(argv[3], "--"))
		return run_alone(argv[2], argv + 4);
	if (argc == 2 && text_equal(argv[1], "--relay"))
		return report(relay_serve());
	int socket =
		argc == 3 && text_equal(argv[1], "--socket") ? (int)strtol(argv[2], NULL, 10) : -1;
	if (fcntl(socket, F_SETFD, FD_CLOEXEC) < 0) {
		fputs("attune-collect is started by attune; try: attune collect hotspots -- "
		      "PROGRAM\n"
		      "Alone, it saves a capture for 'attune import': attune-collect -o FILE -- "
		      "PROGRAM\n",
		      stderr);
		return 2;
	}
	/* The host is gone if this fails, and the terminal is the program's again: say nothing. */
	struct error *error = collector_serve(socket);
	int status = error ? STATUS_OWN_FAILURE : 0;
	error_free(error);
	return status;
}
