/*
 * engines/ gets snapshots of threads out of the operating system, with news of the threads and
 * mappings that they need. An engine neither unwinds nor names anything.
 *
 * It reports in order of time, so a sink needs only the current state of each process. What it
 * passes to a sink is borrowed for the call. An engine belongs to one thread.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/vector.h"
#include "model/plan.h"
#include "model/snapshot.h"

enum task_change {
	TASK_STARTED,
	TASK_RENAMED,
	TASK_EXECUTED,
	TASK_ENDED,
};

struct task_news {
	enum task_change change;
	uint64_t time;
	uint32_t pid, tid;
	uint32_t parent_pid, parent_tid; /* with TASK_STARTED */
	const char *name;		 /* with TASK_RENAMED and TASK_EXECUTED */
};

/* A new executable mapping. It replaces whatever was at its addresses. */
struct mapping_news {
	uint32_t pid;
	struct run_addr start;
	uint64_t size;
	uint64_t file_offset;
	const char *path;      /* as in /proc/PID/maps */
	struct bytes build_id; /* if the system tells it, */
	uint64_t inode;	       /* and else this */
};

struct engine_sink {
	void *context;
	void (*snapshot)(void *context, const struct snapshot *snapshot);
	void (*task)(void *context, const struct task_news *news);
	void (*mapping)(void *context, const struct mapping_news *news);
};

struct engine_losses {
	uint64_t lost_samples, lost_records, throttled_samples;
};

struct engine {
	const struct engine_ops *ops;
	uint64_t interval;    /* the one obtained */
	char *kernel_refusal; /* why kernel code is not sampled, or NULL */
	VECTOR(int) wakeups;  /* descriptors that turn readable when it is time to drain */
	struct engine_losses losses;
	uint64_t cpu_time; /* of all threads, sampled or not; set by `stop` */
};

struct engine_ops {
	const char *name;
	/* Samples `pid` and all that it starts, from its next exec on. */
	struct error *(*open)(const struct plan *plan, pid_t pid, struct engine **engine);
	void (*drain)(struct engine *engine, const struct engine_sink *sink);
	/* Ends sampling and drains what is left. */
	void (*stop)(struct engine *engine, const struct engine_sink *sink);
	void (*close)(struct engine *engine);
};

/* Opens the engine that the plan names, or else the best one that works. */
MUST_CHECK struct error *engine_open(const struct plan *plan, pid_t pid, struct engine **engine);
