/*
 * Puts a device's times on our clock. OpenCL promises nothing of their origin, and most drivers
 * cannot read both clocks at once. But a command is queued during its call, and ends before we hear
 * of it, which bounds the offset. The estimate moves only when it must, and so follows a drift.
 */
#pragma once

#include "collector/device_journal.h"

/* A zeroed one knows nothing yet. */
struct device_clock {
	bool is_set;
	uint64_t offset;
	uint64_t last_end, last_own_end; /* on our clock, and on its own */
};

struct device_times device_clock_convert(struct device_clock *clock, struct device_times own,
					 struct host_call call, uint64_t noticed);
