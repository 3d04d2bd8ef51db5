/* Turns what the user named, a process or a cgroup, into a scope. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "engines/scope.h"

/* Leaves the pid of a launch to the caller. */
MUST_CHECK struct error *find_scope(const struct plan *plan, struct arena *arena,
				    struct scope *scope);
/* Its arguments, quoted for a shell, or else its name. */
const char *describe_process(uint32_t pid, struct arena *arena);
