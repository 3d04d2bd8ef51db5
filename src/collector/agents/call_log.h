/* Reads the trees of calls that a guest keeps, and writes what they have grown by. */
#pragma once

#include "collector/agents/patcher.h"

struct logged_node {
	uint32_t parent, function, task;
	uint32_t thread; /* an index */
	bool is_known;
	stack_id stack;
	uint64_t calls, callee_calls, ticks;   /* as last read */
	uint64_t written_calls, written_ticks; /* the second less the probes' */
	uint64_t written_probe_ticks;
};

/* Zeroed but for what it borrows and `since`, it is empty. */
struct call_log {
	struct guest *guest;
	const struct patcher *patcher;
	uint64_t since;
	VECTOR(struct logged_node) nodes;
};

/* What the processor's counter of time is worth, and what the probes have cost. */
struct probe_accounts {
	uint64_t start_time, start_ticks;
	uint64_t cost; /* of one call */
	uint64_t time;
};

/* While the collection is paused, it only takes note. */
void call_log_flush(struct call_log *log, struct probe_accounts *accounts);
void call_log_deinit(struct call_log *log);
