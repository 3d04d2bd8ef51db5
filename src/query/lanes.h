/* The markers, intervals and counters in a window: a lane for each series, whatever it is of. */
#pragma once

#include "query/window.h"

/* Events that would share a column are one span, with the name of the first. */
struct lane_span {
	uint64_t start, end; /* instants */
	const char *name;
	uint64_t count;
};

struct lane_reading {
	bool is_known;
	uint64_t value; /* the greatest in its column */
};

struct lane {
	const struct series *series;

	VECTOR(struct lane_span) spans;
	struct lane_reading *readings; /* by column; NULL unless it is a counter */
};

struct lanes {
	VECTOR(struct lane) list;
	struct arena arena;
};

void lanes_init(struct lanes *lanes, const struct window *window);
void lanes_deinit(struct lanes *lanes);
