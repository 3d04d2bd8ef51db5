/* Reads the records that the events of attributes.h produce (see perf_event_open(2)). */
#pragma once

#include "engines/engine.h"

/* What carries over between the records of one ring. */
struct perf_decoder {
	uint64_t interval;
	size_t kernel_depth_limit;
	uint64_t lost, throttled;
	uint64_t throttled_since; /* 0 unless throttled now */
};

uint64_t perf_record_time(struct bytes record);
/* `record` is 8-byte aligned. A malformed one counts as lost. */
void perf_decode(struct perf_decoder *decoder, struct bytes record, const struct engine_sink *sink);
