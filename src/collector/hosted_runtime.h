/* One runtime of one process, and the host that writes what it tells. */
#pragma once

#include "collector/generated.h"
#include "collector/managed.h"

struct hosted_runtime {
	struct generated generated; /* first, as it is the context of its own calls */
	struct managed *managed;
	struct runtime *runtime;
	uint32_t pid;
	uint64_t found_at;
	uint64_t met_code_at;
	size_t known_code;
	const char *told_version, *told_problem;
	bool has_ended;
	struct map own_ids, subject_by_lock;
};

/* It borrows `hosted`. */
struct runtime_host hosted_runtime_host(struct hosted_runtime *hosted);
void hosted_forget_script(const struct hosted_runtime *hosted);

/* NULL once the process has been forgotten, or has become another. */
static inline struct live_process *hosted_process(const struct hosted_runtime *hosted)
{
	struct live_process *process = tasks_find_process(hosted->managed->tasks, hosted->pid);
	return process && (process->runtime == hosted->runtime ||
			   process->listed_code == hosted->runtime)
		       ? process
		       : NULL;
}
