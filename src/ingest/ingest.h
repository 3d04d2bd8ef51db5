/*
 * ingest/ turns a capture into a store. It trusts no id in the capture. Raw addresses are committed
 * first and their names follow, so a run that is killed leaves a result that resolve.h can finish.
 */
#pragma once

#include "capture/record.h"
#include "ingest/generated.h"
#include "ingest/latecomers.h"
#include "ingest/worklist.h"
#include "store/store.h"

struct ingest {
	struct store *store; /* borrowed */
	struct namer *namer;
	struct worklist worklist;
	struct generated_objects generated;
	struct latecomers latecomers;
	uint32_t processes, threads, objects, frames, stacks, series, subjects;
	series_id cpu_time;
	uint64_t samples;	      /* of that */
	uint64_t numbers[FACT_COUNT]; /* the latest value of each fact */
	bool has_number[FACT_COUNT];
};

MUST_CHECK struct error *ingest_init(struct ingest *ingest, struct store *store,
				     const struct symbol_search *search, bool has_target);
void ingest_deinit(struct ingest *ingest);

/* Takes over `fd`, the file of an object record or -1. A collector's failure becomes the error. */
MUST_CHECK struct error *ingest_record(struct ingest *ingest, const struct record *record, int fd);
/* Has the frames so far named in the background. Returns whether they are, within `patience_ms`. */
bool ingest_name_frames(struct ingest *ingest, unsigned patience_ms);
/* Those that are ready. */
void ingest_store_names(struct ingest *ingest);
/* Commits the records so far, and the names that are ready. */
MUST_CHECK struct error *ingest_commit(struct ingest *ingest, bool is_last);

/* Writes all of a naming. */
void ingest_store_naming(struct store *store, const struct naming *naming);
