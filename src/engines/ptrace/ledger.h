/*
 * A tracer sees no switches, but the kernel counts each thread's CPU time, its delay and how often
 * it blocked. Those are exact whenever it is off the CPU. From one such reading to the next, this
 * makes up switches that agree with them: the sums are right, and the instants are estimates.
 */
#pragma once

#include "engines/procfs.h"

struct reading {
	uint64_t time;
	struct run_counts counts;
	uint64_t blockings, preemptions;
	enum thread_state state; /* THREAD_PREEMPTED while the tracer holds it */
};

/* `thread` has the ids for the news. `last` is zeroed at first, and becomes `now`. */
void ledger_account(struct reading *last, const struct reading *now, struct switch_news thread,
		    const struct engine_sink *sink);
/* The tracer lets the thread go. */
void ledger_release(struct reading *last, uint64_t time);
