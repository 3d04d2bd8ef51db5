/* Replays the wake-ups without some of the work, to see how much sooner the run could end. */
#pragma once

#include "query/timeline.h"

/* One of the two. */
struct removal {
	uint32_t owner;	    /* the running time of stacks that this function owns */
	subject_id subject; /* the waits for this that no thread ended */
};

/* An upper bound: a wait that did not happen in this run, and would then, is not foreseen. */
uint64_t most_gain(const struct profile *profile, struct removal removal);
