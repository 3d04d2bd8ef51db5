/* Spreads independent jobs over the CPUs. */
#pragma once

#include "base/macros.h"

enum {
	MOST_WORKERS = 8,
	GAP_BETWEEN_WORKERS = 128, /* bytes, so that their data share no pair of cache lines */
};

size_t parallel_width(void);
/* Calls `job` for each index below `count`, from any thread, and returns when all are done. */
void parallel_each(size_t count, void (*job)(void *context, size_t index), void *context);

/*
 * For jobs whose results must be put together in order. A worker prepares one index, and then hands
 * it in. That goes by index, one at a time, while the others prepare. `worker` is below
 * MOST_WORKERS.
 */
typedef void job_preparer(void *context, size_t worker, size_t index);
typedef void job_receiver(void *context, size_t worker);
void parallel_in_turn(size_t count, job_preparer *prepare, job_receiver *hand_in, void *context);
