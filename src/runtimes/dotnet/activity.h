/* Pauses, compiling and waits for locks, from the events that start and end them. */
#pragma once

#include "base/map.h"
#include "runtimes/dotnet/events.h"
#include "runtimes/runtime.h"

/* Zeroed but for its runtime, it is ready. */
struct activity {
	struct runtime *runtime;
	struct arena arena;
	struct map threads;
	uint64_t last_pause_end, last_gc_start;
	const char *last_gc;
	struct thread_span farewell;
};

/* In order of time. */
void activity_hear(struct activity *activity, const struct clr_event *event);
/* Among the waits that had begun by then, and have not ended. */
void activity_find_deadlocks(struct activity *activity, uint64_t begun_by);
/* Reports the waits that have not ended. */
void activity_finish(struct activity *activity, uint64_t now);
void activity_deinit(struct activity *activity);
