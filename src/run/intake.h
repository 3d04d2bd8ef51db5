/* Makes a result of records that come from a file. */
#pragma once

#include "ingest/ingest.h"
#include "run/result_folder.h"

/* Zeroed but for the first three, it is ready. */
struct intake {
	const char *folder; /* NULL for the next free one */
	const char *source;
	const struct symbol_search *search;
	struct new_result result;
	struct store *store;
	struct ingest ingest;
	uint64_t records;
	bool is_complete;
	struct arena arena;
};

/* The folder is made at the first record. */
struct record_sink intake_sink(struct intake *intake);
MUST_CHECK struct error *intake_finish(struct intake *intake);
/* Leaves nothing behind unless it was finished. */
void intake_deinit(struct intake *intake);
