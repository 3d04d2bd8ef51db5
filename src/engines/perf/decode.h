/* Reads the records that the events of attributes.h produce (see perf_event_open(2)). */
#pragma once

#include "engines/engine.h"

/* What carries over between the records of one ring. */
struct perf_decoder {
	uint64_t interval;
	size_t kernel_depth_limit;
	uint64_t lost, throttled;
	uint64_t throttled_since;  /* 0 unless throttled now */
	uint64_t owed, owed_since; /* the time that the last throttle cost, and when it ended */
};

/* The thread that was running when a record was written, and the event that wrote it. */
struct perf_origin {
	uint32_t tid;
	uint64_t time, event;
};

struct perf_origin perf_record_origin(struct bytes record);
/* The time of a throttle goes to the sample that follows it, if one does at once. */
uint64_t perf_take_owed_time(struct perf_decoder *decoder, uint64_t now);
/* `record` is 8-byte aligned. A malformed one counts as lost. */
void perf_decode(struct perf_decoder *decoder, struct bytes record, const struct engine_sink *sink);
