/* One run of a plan: its program, its engine, and all that records what those tell. */
#pragma once

#include "collector/agents/hub.h"
#include "collector/monitor.h"
#include "collector/recorder.h"
#include "collector/root.h"

/* Zeroed but for its writer, it is ready to start. */
struct execution {
	struct capture_writer *writer; /* borrowed */
	struct arena arena;
	struct plan plan;
	struct root root;
	struct engine *engine; /* an update may replace it */
	uint64_t lost_before;  /* samples, by an engine that it has taken over from */
	bool has_tried_handover;
	struct event_set events;
	struct recorder recorder;
	struct monitor monitor;
	struct hub hub;
	uint64_t start_time, drain_time, resume_time;
	uint64_t paused_since, paused_time;
	const char *end_reason; /* the caller sets it; NULL while it is to go on */
	bool is_paused_for_good;
};

/* Copies the plan, and lets the program run. */
MUST_CHECK struct error *execution_start(struct execution *execution, const struct plan *wanted,
					 const struct inherited_signals *inherited);
/* Drains the engine, and does all that follows a drain. Returns when it wants the next. */
uint64_t execution_update(struct execution *execution);
void execution_set_paused(struct execution *execution, bool is_paused);
void execution_write_progress(struct execution *execution, uint64_t now);
/* The last drain. Returns the time of the end. */
uint64_t execution_stop(struct execution *execution);
/* After that: why it has ended, and what has become of the program. */
void execution_write_outcome(struct execution *execution);
void execution_deinit(struct execution *execution);
