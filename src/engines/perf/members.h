/*
 * The processes that a sink has been told of. It stands between perf's records and that sink: it
 * drops what is out of scope, and introduces a process that turns up without any news.
 */
#pragma once

#include "base/map.h"
#include "engines/engine.h"

enum {
	LINGERING_MEMBERS = 1024
};

struct members {
	struct map pids;
	uint32_t ended[LINGERING_MEMBERS]; /* the latest, whose last samples may still come */
	size_t ended_count;
	uint32_t awaits_exec;	 /* a launched process that is still a copy of the collector */
	bool hears_of_outsiders; /* so news counts only if it is of a member */
	const struct engine_sink *sink;
};

/* Passes on to `sink`, until the next call. */
struct engine_sink members_filter(struct members *members, const struct engine_sink *sink);
/* Reports the process from /proc, unless it is a member already. */
void members_introduce(struct members *members, uint32_t pid);
/* Forgets those that are not in the list, as their pids will be used again. */
void members_keep_only(struct members *members, const id_list *pids);
void members_deinit(struct members *members);
