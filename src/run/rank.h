/* The place of this process in a job that an MPI launcher or Slurm has started. */
#pragma once

#include "base/arena.h"

struct rank {
	const char *job; /* NULL outside any; fit for a file's name */
	uint32_t number, count;
};

struct rank rank_of_this_process(struct arena *arena);
/* Waits a while for the other ranks that have begun a part in `folder` to end theirs. */
void rank_await_others(const char *folder);
