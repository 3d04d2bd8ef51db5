/* The collector without a host: it saves the capture of a program, for `attune import`. */
#pragma once

#include "base/error.h"

/* `command` ends in NULL. `status` is the program's, as a shell gives it. */
MUST_CHECK struct error *collect_into_file(const char *path, char *const *command, int *status);
