/* The fields of a record, which its event's attributes choose. */
#pragma once

#include "import/perf/recording.h"

struct recorded_origin {
	struct recorded_event *event; /* NULL if the record makes no sense */
	uint64_t time;		      /* 0 if it has none, as one that perf made up */
};

struct recorded_sample {
	uint64_t pc, period;
	uint32_t pid, tid, cpu;
	struct bytes readings; /* of the members of its group */
	size_t reading_size;
	struct bytes chain;
	uint64_t register_abi;
	struct bytes registers, stack;
	bool fills_stack;
};

struct recorded_origin origin_of_record(const struct recording *recording,
					struct perf_record record);
/* Returns false if it is malformed. */
bool sample_of_record(const struct perf_event_attr *attributes, struct bytes body,
		      struct recorded_sample *sample);
