/*
 * Keeps an EventPipe session with one process, on a thread of its own. The runtime blocks while its
 * stream is not read, so that thread waits for nothing else, and hangs up when anything is amiss.
 */
#pragma once

#include "runtimes/dotnet/events.h"

enum listener_failure {
	LISTENER_FINE,
	LISTENER_TURNED_OFF,
	LISTENER_NO_SOCKET,
	LISTENER_DENIED,
	LISTENER_REFUSED,
	LISTENER_NO_ANSWER,
	LISTENER_DAMAGED,
	LISTENER_FLOODED,
};

struct listener_state {
	bool is_over; /* no more events will come */
	enum listener_failure failure;
	uint64_t lost_events;
	uint64_t listed_until; /* all code that was there at this instant has been told of */
};

struct listener *listener_start(uint32_t pid, bool wants_locks);
/* Has the runtime list its code. */
void listener_ask_for_rundown(struct listener *listener);
/* Moves what has come into an empty batch. A rundown comes whole. */
struct listener_state listener_take(struct listener *listener, struct event_batch *batch);
/* It ends the session, after a rundown that it has been asked for. */
void listener_ask_to_stop(struct listener *listener);
/* After that. Waits for it, which has a time limit. */
void listener_join(struct listener *listener);
void listener_destroy(struct listener *listener);
