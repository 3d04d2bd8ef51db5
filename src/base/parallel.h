/* Spreads independent jobs over the CPUs. */
#pragma once

#include "base/macros.h"

enum {
	MOST_WORKERS = 8
};

size_t parallel_width(void);
/* Calls `job` for each index below `count`, from any thread, and returns when all are done. */
void parallel_each(size_t count, void (*job)(void *context, size_t index), void *context);
