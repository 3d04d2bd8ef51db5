/* A process in a container knows its threads by other ids, and its locks and events have those. */
#pragma once

#include "collector/tasks.h"

/* Gives ours, or 0. `known` keeps the answers; a process is read once, until it is forgotten. */
uint32_t own_ids_translate(struct map *known, const struct live_process *process, uint32_t own_tid);
/* Has the process read again. Threads that have ended meanwhile stay known. */
void own_ids_forget(struct map *known, const struct live_process *process);
