/* The process that a collection is about, with its threads and all that it starts. */
#pragma once

#include "windows/census.h"
#include "windows/thread.h"

struct family {
	struct recorder *recorder;
	const struct plan *plan;
	struct cpu_clock clock;
	struct census census;
	VECTOR(struct live_process *) processes; /* the root comes first, and stays */
	struct map created_by_pid;		 /* of all that have belonged to it */
	int64_t started_after;
	uint64_t refused;
	struct map refused_threads; /* by the ids of their process and their own */
	bool is_paused;
};

/* After a census. `is_new` for a program that has not yet run. */
MUST_CHECK struct error *family_start(struct family *family, uint32_t pid, bool is_new);
/* Takes on new processes, threads and modules. */
void family_update(struct family *family);
void family_sample(struct family *family);
void family_flush(struct family *family, uint64_t now);
void family_set_paused(struct family *family, bool is_paused);
/* Returns how many processes run on, but for the root. */
size_t family_finish(struct family *family);
