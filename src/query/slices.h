/*
 * The CPU samples of all threads, added up by stack for each of a few slices of the run. A question
 * about a range of time then reads single samples only at its two ends.
 */
#pragma once

#include "query/profile.h"

enum {
	SLICE_COUNT = 32
};

struct slice_sum {
	stack_id stack;
	uint32_t trait; /* an index; only the part, subject and role of it hold for all the samples
			 */
	uint64_t samples, value;
};

struct thread_share {
	bool is_present;
	uint64_t cpu_time;
};

struct slice {
	uint64_t begin, end; /* instants */
	VECTOR(struct slice_sum) sums;
	struct thread_share *threads; /* by id */
};

/* It takes longer than one query, so it is for a profile that will get many. */
void slices_make(struct profile *profile);
void slices_free(struct profile *profile);
