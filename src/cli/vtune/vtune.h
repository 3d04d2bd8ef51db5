/* vtune/ takes the command line of Intel's VTune, and puts it to attune's own verbs and queries. */
#pragma once

#include "base/error.h"

/* By the program's name, or else by an action where a verb would be. */
bool is_vtune_command_line(int count, char **words);
MUST_CHECK struct error *vtune_run(int count, char **words, int *status);
void vtune_print_error(const struct error *error);
