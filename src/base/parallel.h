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
