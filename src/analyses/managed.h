/* What any analysis can tell of managed runtimes. */
#pragma once

#include "analyses/study.h"

struct role_times {
	uint64_t of[THREAD_OF_RUNTIME_OR_GC];
};

/* Such as "Java 21", with commas between several; NULL if the result has none. */
const char *managed_runtimes(const struct profile *profile, struct arena *arena);
struct role_times managed_cpu_times(const struct selection *selection);
/* The cost of debug builds, of garbage collection and of compiling. */
void study_runtime(const struct study *study);
