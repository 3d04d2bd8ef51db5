/* The parallel regions of OpenMP, and what would be gained if each ran as well as it could. */
#pragma once

#include "query/selection.h"

/* Times are elapsed, and the mean over the teams: one for each thread that starts regions. */
struct region {
	struct place place;
	uint64_t elapsed, gain;
	uint64_t imbalance, inner_waits, overhead; /* those of the mean thread */
	double threads;
};

struct region_times {
	VECTOR(struct region) regions; /* the greatest gain first */
	uint64_t elapsed, gain;	       /* of all */
	uint64_t serial;	       /* outside regions and MPI */
	uint32_t top_serial_function;
	double percent_by_time; /* of the work: only its time tells which region it is of */
};

void region_times_init(struct region_times *times, const struct selection *selection);
MUST_CHECK struct error *region_times_tabulate(const struct region_times *times,
					       const struct selection *selection,
					       struct table *table);

static inline void region_times_deinit(struct region_times *times)
{
	vector_free(&times->regions);
}
