/*
 * import/ turns a file of another tool, or a saved capture, into the records of a capture. All of
 * the file is untrusted, and its pids are of no process here, so none is looked at.
 */
#pragma once

#include "base/error.h"
#include "capture/record.h"
#include "symbols/search.h"

/* What the numbers of folded stacks are. */
enum folded_unit {
	FOLDED_SAMPLES,
	FOLDED_MICROSECONDS,
	FOLDED_NANOSECONDS,
	FOLDED_BYTES,
	FOLDED_EVENTS,
};

struct import_request {
	const char *path; /* "-" for standard input */
	const struct symbol_search *search;
	enum folded_unit unit;
};

/* What can be read only in part is no error: the records then hold a note. */
MUST_CHECK struct error *import_file(const struct import_request *request, struct record_sink sink);
