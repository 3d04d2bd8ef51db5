/* The capture that a file is rewritten as. It is built with the collector's own means. */
#pragma once

#include "capture/reader.h"
#include "collector/journal.h"
#include "collector/unwinder.h"
#include "import/import.h"
#include "import/input.h"

enum {
	/* A file that tells no times has all its events at this instant. */
	TIMELESS_INSTANT = 1,
};

struct transcript {
	const struct import_request *request;
	const struct input *input;
	struct record_sink sink;
	struct capture_writer writer;
	struct capture_reader reader;
	struct journal journal;
	struct tasks tasks;
	struct unwinder unwinder;
	struct interner keys; /* of its series */
	struct buffer notes;
	struct arena arena;
};

void transcript_init(struct transcript *transcript, const struct import_request *request,
		     const struct input *input, struct record_sink sink);
void transcript_deinit(struct transcript *transcript);

/* After each event. Hands on what has gathered, and fails if the stacks are past their limit. */
MUST_CHECK struct error *transcript_go_on(struct transcript *transcript);
MUST_CHECK struct error *transcript_finish(struct transcript *transcript, uint64_t start,
					   uint64_t end);

/* A sentence that each report of the result will show. */
void transcript_note(struct transcript *transcript, const char *format, ...) PRINTF_LIKE(2, 3);
/* Its key follows from `name`, and is none that attune or an earlier series has. */
series_id transcript_add_series(struct transcript *transcript, const char *name, const char *unit,
				uint32_t flags);
/* For a file that has only sums by stack. */
void transcript_declare_sums(struct transcript *transcript, const char *tool);

/* A function that the file names itself. Its texts are borrowed for the call. */
struct mapped_object *transcript_add_function(struct transcript *transcript,
					      struct code_object function);
