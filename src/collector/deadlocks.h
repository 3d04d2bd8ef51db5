/* Finds cycles of threads that wait, with no timeout, for each other's mutexes or ends. */
#pragma once

#include "collector/tasks.h"

/*
 * Reads who holds up each wait that began before `begun_by`, and flags the cycles among what the
 * call before read. The engine has been drained in between, so those waits all lasted throughout.
 */
void deadlocks_search(struct tasks *tasks, uint64_t begun_by);
