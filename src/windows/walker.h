/* Takes a thread's stack. The thread is held only while that is copied. */
#pragma once

#include "windows/process.h"

struct sighting {
	stack_id stack;		 /* 0 if it could not be taken */
	const char *system_call; /* that it is in, or NULL */
};

struct sighting walk_thread(struct live_process *process, HANDLE thread, size_t stack_limit);
