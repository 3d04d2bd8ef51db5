/* The results that a comparison is of. */
#pragma once

#include "query/compare/matching.h"
#include "run/result.h"

/* A zeroed set is empty. */
struct runs {
	run_list list;
	VECTOR(struct result *) results;
	struct arena arena;
};

/* `folder` is a result, or holds a result in each of its folders. */
MUST_CHECK struct error *runs_add(struct runs *runs, const char *folder, enum side side);
void runs_deinit(struct runs *runs);
