/* Where the collector and its agents are installed on this machine. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

#define COLLECTOR_NAME "attune-collect"

/* The folder with those for an `architecture` as uname tells it, or with NULL for our own. */
MUST_CHECK struct error *find_collector_folder(const char *architecture, struct arena *arena,
					       const char **folder);
