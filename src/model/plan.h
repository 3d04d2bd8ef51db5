/* What a collector is asked to do. */
#pragma once

#include "base/bytes.h"

/* The numbers are part of the capture stream. */
enum scope_kind {
	SCOPE_LAUNCH,
	SCOPE_ATTACH,
	SCOPE_SYSTEM,
	SCOPE_KIND_COUNT
};

/* Events that an analysis wants without naming them, as they depend on the CPU. */
enum event_wish {
	WISH_CPI = 1,		 /* if the machine has them */
	WISH_PIPELINE_TOP = 2,	 /* the same */
	WISH_PIPELINE = 4,	 /* the whole top-down tree, or else nothing starts */
	WISH_MEMORY = 8,	 /* page faults, and whatever else there is */
	WISH_SOME_COUNTERS = 16, /* the usual ones, unless the plan names events */
};

enum monitoring {
	MONITOR_NOTHING,
	MONITOR_TARGET,
	MONITOR_MACHINE, /* as well */
};

/* What code inside a launched program is there for. Each job includes annotations. */
enum agent_job {
	JOB_NONE,
	JOB_OF_ANNOTATIONS,
	JOB_OF_CALLS,
	JOB_OF_HEAP,
	JOB_OF_DEVICES,
	JOB_COUNT
};

enum {
	INTERVALS_PER_READING = 10
};

struct plan {
	struct bytes command; /* the program to launch and its arguments, each ending in a NUL */
	const char *engine;   /* NULL for the best one that works */
	uint64_t interval;    /* nanoseconds of CPU time between samples */
	uint64_t duration;    /* nanoseconds; 0 to run until the program ends */
	uint32_t scope;	      /* enum scope_kind */
	uint32_t pid;	      /* with SCOPE_ATTACH, this or `process_name` */
	const char *process_name;
	const char *cgroup;   /* narrows SCOPE_SYSTEM; may be NULL */
	uint64_t stack_limit; /* the most bytes of one stack to copy */
	uint32_t starts_paused;
	uint64_t resume_after; /* nanoseconds; 0 to stay paused */
	uint32_t records_waits;
	uint32_t wants_precise_lines; /* a JIT compiler may be told to record them */
	struct bytes events;	      /* as the user named them, each ending in a NUL */
	uint32_t wishes;	      /* enum event_wish */
	uint32_t monitoring; /* enum monitoring; events are then counted, and not sampled */
	uint32_t records_io;
	uint32_t agent_job; /* enum agent_job */
	/* Patterns, each ending in a NUL. */
	struct bytes traced_modules, traced_functions, skipped_functions;
	uint64_t allocation_interval; /* mean bytes between sampled allocations; 0 for all */
	uint32_t ignores_annotations;
	uint32_t is_remote;	 /* so no terminal signals the program's children */
	const char *symbol_path; /* for dbghelp, on Windows */
	uint32_t is_one_of_many; /* of an MPI job, so each rank has a collector */
};

/* Then nothing is sampled. */
static inline bool plan_is_for_agents(const struct plan *plan)
{
	return plan->agent_job == JOB_OF_CALLS || plan->agent_job == JOB_OF_HEAP;
}

/* The file that lies beside the collector; NULL if the plan needs none. */
static inline const char *plan_agent_library(const struct plan *plan)
{
	return !plan->agent_job || !plan->command.size ? NULL
	       : plan->agent_job == JOB_OF_HEAP	       ? "libattune-heap.so"
	       : plan->agent_job == JOB_OF_DEVICES     ? "libattune-offload.so"
						       : "libattune-agent.so";
}

enum {
	DEFAULT_STACK_LIMIT = 1 << 20
};

static inline const char *scope_name(enum scope_kind kind)
{
	static const char *const names[SCOPE_KIND_COUNT] = {"launch", "attach", "system"};
	return names[kind];
}
