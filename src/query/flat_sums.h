/* Adds up the rows of a flat table, a slice at a time. */
#pragma once

#include "query/groups.h"
#include "query/tally.h"

struct flat_slice {
	struct groups groups;
	struct tally tally;
	struct map amount_by_tier; /* by the pair of a group and a tier; of methods only */
};

struct flat_sink {
	void *context;
	/* One at a time, in an order that does not depend on the number of CPUs. */
	void (*accept)(void *context, const struct flat_slice *slice);
};

void flat_sums_each(const struct selection *selection, bool with_tiers, struct flat_sink sink);
