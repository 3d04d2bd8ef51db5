/* Which processes are sampled. All that they start is sampled too. */
#pragma once

#include <sys/types.h>

#include "base/ids.h"
#include "model/plan.h"

struct scope {
	enum scope_kind kind;
	pid_t pid;	    /* whose end ends the collection; 0 if there is none */
	const char *cgroup; /* a folder, or NULL */
	/* For an engine that takes over, its processes; else NULL. Valid only while that opens. */
	const id_list *running;
};

/* How often an engine that attaches to each process of a system looks for newcomers. */
#define SCOPE_RESCAN_PERIOD UINT64_C(500000000)

/* Those that it holds now. */
void scope_list_processes(const struct scope *scope, id_list *pids);
/* The collector, or the attune that started it. */
bool process_is_ours(uint32_t pid);
