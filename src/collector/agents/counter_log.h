/* The counters of one guest. Each is a series, with at most two readings a millisecond. */
#pragma once

#include "collector/agents/guest.h"

struct logged_counter {
	series_id series;
	thread_id thread;
	double level, peak;
	uint64_t time, peak_time, due;
	bool is_unwritten;
};

/* A zeroed log is empty. */
struct counter_log {
	VECTOR(struct logged_counter) counters;
	struct map index_by_name; /* + 1 */
};

void counter_log_add(struct counter_log *log, struct guest *guest, struct news *news);
void counter_log_flush(struct counter_log *log, const struct guest *guest);
void counter_log_deinit(struct counter_log *log);
