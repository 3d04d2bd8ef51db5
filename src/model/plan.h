/* What a collector is asked to do. */
#pragma once

#include "base/bytes.h"

struct plan {
	struct bytes command; /* the program and its arguments, each ending in a NUL */
	const char *engine;   /* NULL for the best one that works */
	uint64_t interval;    /* nanoseconds of CPU time between samples */
	uint64_t duration;    /* nanoseconds; 0 to run until the program ends */
};
