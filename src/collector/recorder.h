/* The sink of an engine: turns what it reports into the events of the capture stream. */
#pragma once

#include "collector/affinity.h"
#include "collector/event_log.h"
#include "collector/io_log.h"
#include "collector/lookout.h"
#include "collector/managed.h"
#include "collector/sweeper.h"

struct recorder {
	struct journal journal;
	struct tasks tasks;
	struct unwinder unwinder;
	struct sweeper sweeper;
	struct managed managed;
	struct event_log events;
	struct io_log io; /* zeroed unless the plan is for I/O */

	/* Only for a plan with waits. */
	bool records_waits;
	struct accountant accountant;
	struct lookout lookout;
	struct affinity affinity;
	uint64_t flushed_until;
};

void recorder_init(struct recorder *recorder, struct capture_writer *writer);
/* Before the engine's first drain, while the recorder is paused. Borrows the engine. */
void recorder_follow(struct recorder *recorder, struct engine *engine, const struct plan *plan);
void recorder_deinit(struct recorder *recorder);
struct engine_sink recorder_sink(struct recorder *recorder);
void recorder_add_marker(struct recorder *recorder, const char *name, uint64_t time);
void recorder_add_pause(struct recorder *recorder, uint64_t start, uint64_t end);

/* It starts out paused. Before a pause, the engine must have been drained. */
void recorder_set_paused(struct recorder *recorder, bool is_paused, uint64_t now);
/* Right after a drain. Returns when it wants the next one. */
uint64_t recorder_look_around(struct recorder *recorder);
void recorder_write_progress(struct recorder *recorder, uint64_t now);
