/* A build that runs what it compiles would use up our descriptors and memory, and pin its files. */
#pragma once

#include "collector/unwinder.h"

/* Zeroed, it closes only files that nothing has read. */
struct sweeper {
	bool retires; /* not where an agent's stacks may come after their process has ended */
	size_t files_after_sweep;
	uint64_t next_sweep;
};

/* Closes unmapped files: deleted ones each second, and those that nothing has read if many. */
void sweeper_visit(struct sweeper *sweeper, struct unwinder *unwinder);
