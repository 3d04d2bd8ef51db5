/* The CPUs that the threads were allowed to run on, by a look at one now and then. */
#pragma once

#include <sched.h>
#include <stdint.h>

struct affinity {
	cpu_set_t allowed;
	uint64_t samples;
};

/* It skips the first samples, which may be of a program that has yet to pin itself. */
static inline void affinity_hear_of_sample(struct affinity *affinity, uint32_t tid)
{
	enum {
		SAMPLES_PER_LOOK = 16
	};
	cpu_set_t own;
	if (++affinity->samples % SAMPLES_PER_LOOK == 0 &&
	    sched_getaffinity((pid_t)tid, sizeof(own), &own) == 0)
		CPU_OR(&affinity->allowed, &affinity->allowed, &own);
}
