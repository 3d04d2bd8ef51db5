/* The markers, intervals and counters in a window: a lane for each series, whatever it is of. */
#pragma once

#include "query/window.h"

/* Events that would share a column are one span, with the name of the first. */
struct lane_span {
	uint64_t start, end; /* instants */
	const char *name;
	uint64_t count;
	const struct operation *operation; /* the first, in the lane of a queue */
	bool is_critical;
};

struct lane_reading {
	double value;  /* what it grew by in its column, or the greatest level there */
	uint64_t time; /* of the column, for which that is known; 0 if nothing is */
};

struct lane {
	const struct series *series;
	const char *title;
	const char *unit; /* of its readings, in which time is in seconds */
	bool is_level;
	VECTOR(struct lane_span) spans;
	struct lane_reading *readings; /* by column; NULL unless it is a counter */
};

struct lanes {
	VECTOR(struct lane) list;
	struct arena arena;
};

void lanes_init(struct lanes *lanes, const struct window *window);
/* Part of that: what devices did. */
void lanes_add_devices(struct lanes *lanes, const struct window *window);
/* Returns the span that it has become, or a part of; NULL if it is out of sight. */
struct lane_span *lane_add_span(struct lane *lane, const struct window *window,
				struct lane_span span);
void lanes_deinit(struct lanes *lanes);

/* For a display: a level as it is, time as a percentage, and any other growth by the second. */
double rate_of(const char *unit, bool is_level, double value, double seconds);
const char *rate_unit(const char *unit, bool is_level, struct arena *arena);
