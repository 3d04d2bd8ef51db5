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

/* Zeroed but for its counters, it is ready. */
struct pauses {
	const struct counters *counters;
	VECTOR(struct pause_source) sources;
	struct buffer read; /* the counters of all sources */
	uint64_t read_from;
	size_t counters_seen;
	uint32_t collectors_seen; /* a bit for each */
	uint64_t origin;	  /* of the JVM's clock */
	bool is_origin_estimated;
};

/* Tells the host of those that have ended since the last call; the first tells of none. */
void pauses_report(struct pauses *pauses);
void pauses_deinit(struct pauses *pauses);
