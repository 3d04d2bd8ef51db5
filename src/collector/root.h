/* The process whose end ends a collection: launched, or attached to. A system may have none. */
#pragma once

#include "collector/launch.h"

struct root {
	pid_t pid; /* 0 if there is none */
	struct launch launch;
	int handle; /* readable once it has ended; -1 before Linux 5.3 */
	uint64_t cpu_time_before;
	bool leads_group;
};

/* With a `command`, prepares its launch and sets `pid`. */
MUST_CHECK struct error *root_init(struct root *root, struct bytes command,
				   const struct inherited_signals *signals, pid_t *pid);
void root_deinit(struct root *root);

/* Before its release. It then gets the signals of a terminal's keys as a whole job does. */
void root_give_own_group(struct root *root);
/* Sampling has begun; a launched program is released next. */
void root_begin(struct root *root);
/* Leaves its exit to be collected, as a tracer wants to see that first. */
bool root_has_ended(const struct root *root);
/* Only a program that was launched gets it. */
void root_signal(const struct root *root, int signal);
/* What the kernel has accounted to it since the beginning, if that can be known. Collects its exit.
 */
bool root_cpu_time(struct root *root, uint64_t *cpu_time);
