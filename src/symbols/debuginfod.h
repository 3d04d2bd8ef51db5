/* Downloads by build id, and only when DEBUGINFOD_URLS is set. Both return a descriptor, or -1. */
#pragma once

#include "symbols/search.h"

/* On failure, `problem` says why in words for the user. */
int debuginfod_open_debug_file(const struct symbol_search *search, struct bytes build_id,
			       const char **problem);
int debuginfod_open_source(const struct symbol_search *search, struct bytes build_id,
			   const char *path);
