/* What /proc tells of tasks (see proc(5)). A task may go at any moment, and chooses its names. */
#pragma once

#include "base/buffer.h"
#include "engines/engine.h"
#include "engines/platform/platform.h"

enum {
	STATUS_NAME_SIZE = 32
};

struct task_status {
	char name[STATUS_NAME_SIZE]; /* with escapes, so only good for comparing */
	char state;		     /* R, S, Z and so on */
	uint32_t pid, parent_pid, tracer, uid;
	uint32_t own_tid;   /* in its own PID namespace */
	uint64_t code_size; /* of all executable mappings; 0 for a kernel thread */
	uint64_t preemptions, blockings;
	bool has_signal; /* that is pending, and not blocked */
};

struct run_counts {
	uint64_t cpu_time; /* lags by up to a timer tick while the thread is on a CPU */
	uint64_t slices;   /* how often it was put on one */
	uint64_t delay;	   /* how long it had waited for one by the last of those times */
};

/* Fails if the ids in /proc are those of another PID namespace. */
MUST_CHECK struct error *procfs_check(void);
long procfs_kernel_setting(const char *name, long fallback);
/* The inode that stands for our own PID namespace. */
uint64_t procfs_pid_namespace(void);

/* Both replace the list's contents. A process's first thread comes first. */
void procfs_list_processes(id_list *pids);
void procfs_list_threads(uint32_t pid, id_list *tids);

/* A file of /proc/TID/task/TID, or "". The text lives in `contents`. */
const char *procfs_read(uint32_t tid, const char *file, struct buffer *contents);
int procfs_open(uint32_t tid, const char *file);
const char *procfs_read_name(uint32_t tid, struct buffer *name);
bool procfs_read_status(uint32_t tid, struct task_status *status);
bool procfs_read_run_counts(uint32_t tid, struct run_counts *counts);
struct run_counts procfs_parse_run_counts(const char *schedstat);
/* The line of a thread's `syscall` file. Returns false unless the thread is blocked. */
bool procfs_parse_call(const char *line, struct wait_site *site, struct call_place *place);

struct task_stat {
	char state;	   /* 0 if it has gone */
	uint32_t cpu;	   /* the one that it last ran on */
	uint64_t first_sp; /* of the main stack */
};

struct task_stat procfs_read_stat(uint32_t tid);

/* Reports the executable mappings. Returns the end of the main stack; 0 if there are no mappings.
 */
uint64_t procfs_report_mappings(uint32_t pid, uint32_t tid, const struct engine_sink *sink);
/* All of them, also those of data. */
void procfs_visit_mappings(uint32_t pid,
			   void (*visit)(void *context, const struct mapping_news *news),
			   void *context);
/* Reports a process that is already running, with its threads and mappings. */
void procfs_report_process(uint32_t pid, const struct engine_sink *sink);
