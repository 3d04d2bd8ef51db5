/* Follows the pauses of the garbage collectors by their counters. */
#pragma once

#include "runtimes/jvm/counters.h"

struct pause_counts {
	uint64_t count, total, last_start, last_end; /* times are from the JVM's start */
};

struct pause_source {
	const char *name;
	struct pause_counts addresses, told;
	uint64_t told_until;
};

struct pauses {
	const struct counters *counters;
	VECTOR(struct pause_source) sources;
	uint64_t origin; /* of the JVM's clock */
	bool is_origin_estimated;
};

/* Pauses that have ended by now are left out. */
void pauses_init(struct pauses *pauses, const struct counters *counters);
/* Tells the host of those that have ended since the last call. */
void pauses_report(struct pauses *pauses);
void pauses_deinit(struct pauses *pauses);
