#include <fcntl.h>
#include <stdio.h>

#include "base/text.h"
#include "binary/elf_file.h"
#include "collector/collector.h"

int main(int argc, char **argv)
{
	int socket =
		argc == 3 && text_equal(argv[1], "--socket") ? (int)strtol(argv[2], NULL, 10) : -1;
	if (fcntl(socket, F_SETFD, FD_CLOEXEC) < 0) {
		fputs("attune-collect is started by attune; try: attune collect hotspots -- "
		      "PROGRAM\n",
		      stderr);
		return 2;
	}
	elf_library_init();
	/* The host is gone if this fails, and the terminal is the program's again: say nothing. */
	struct error *error = collector_serve(socket);
	int status = error ? 125 : 0;
	error_free(error);
	return status;
}
