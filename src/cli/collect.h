/* `collect`, for a caller that shows the start and the outcome in its own way. */
#pragma once

#include "base/options.h"

struct collect_hooks {
	void *context;
	void (*started)(void *context, const char *folder); /* may be NULL */
	/*
	 * Unless the result could not be written, or was left unnamed. May be NULL. Of a job's
	 * ranks, one at most is given the `folder`.
	 */
	struct error *(*finished)(void *context, const char *folder);
};

/* `status` is the program's, or STATUS_OWN_FAILURE. */
MUST_CHECK struct error *collect_with(const struct arguments *arguments, struct collect_hooks hooks,
				      int *status);
