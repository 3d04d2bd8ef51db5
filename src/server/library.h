/* The results that are on offer: those in the working folder, and the one that the user named. */
#pragma once

#include <jansson.h>

#include "base/file.h"
#include "run/result.h"

/* One is open at a time. Zeroed but for `named`, it is ready. */
struct library {
	const char *named; /* may be NULL */
	char *open_folder;
	struct file_stamp stamp;
	struct result result;
};

json_t *library_list(const struct library *library);
/* `name` is from the list. With `wants_latest`, a result that has changed is read again. */
MUST_CHECK struct error *library_open(struct library *library, const char *name, bool wants_latest);
void library_deinit(struct library *library);
