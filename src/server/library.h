/* The results that are on offer: those in the working folder, and the one that the user named. */
#pragma once

#include <jansson.h>
#include <pthread.h>

#include "base/file.h"
#include "run/runs.h"

/* One is open at a time, but for a comparison. Zeroed but for `named`, it is ready. */
struct library {
	const char *named; /* may be NULL */
	char *open_folder;
	struct file_stamp stamp;
	struct result result;
	pthread_t opener; /* while `is_opening`, the three above are its own */
	bool is_opening;
	struct runs runs; /* of the last comparison */
	struct buffer names_of_runs;
};

json_t *library_list(const struct library *library);
/* `name` is from the list. With `wants_latest`, a result that has changed is read again. */
MUST_CHECK struct error *library_open(struct library *library, const char *name, bool wants_latest);
MUST_CHECK struct error *library_open_runs(struct library *library,
					   const text_list names[SIDE_COUNT]);
/* Opens `named` while a browser starts and loads the page. Damage deep inside is told there. */
MUST_CHECK struct error *library_open_ahead(struct library *library);
void library_deinit(struct library *library);
