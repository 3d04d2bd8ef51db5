/*
 * Carries several byte streams over one connection, to a collector on another machine. Each has a
 * window of its own, so a reader that is slow holds up no other.
 */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* What the relay says before its first frame. */
#define LINK_GREETING "relay"
/* Starts each line of the target's that is meant for us, up to then. */
#define LINK_ANSWER "attune-target: "

enum channel_id {
	CHANNEL_CAPTURE, /* these two are sockets, and go both ways */
	CHANNEL_FILES,
	CHANNEL_INPUT, /* the program's */
	CHANNEL_OUTPUT,
	CHANNEL_ERRORS,
	CHANNEL_COUNT
};

struct channel {
	int source, sink; /* owned; -1 if there is none, or no more */
	struct buffer unwritten;
	size_t in_flight;
	size_t left; /* how much more is taken from the source */
	bool has_ended;
};

struct link {
	int in, out; /* borrowed; a peer that is slow must not make `out` block for long */
	struct buffer received, unsent;
	struct channel channels[CHANNEL_COUNT];
	unsigned silent_seconds;
	uint64_t next_pulse;
	/* Reads the source of the capture in place of read(), if it is set. */
	struct bytes (*read_capture)(void *context, int source);
	void *context;
};

void link_init(struct link *link, int in, int out);
void link_deinit(struct link *link);
/* Gives a channel of two ways the one end of a new pair of sockets, and returns the other or -1. */
int link_open_channel(struct link *link, enum channel_id id);

/* Moves what can be moved, waiting up to a second. Returns false once the connection is over. */
bool link_turn(struct link *link);
/* Tells the other end every few seconds that this one is still there. */
void link_keep_alive(struct link *link);
/* Ends the channel after what its source holds now, whoever may still write to that. */
void link_cut_source(struct link *link, enum channel_id id);
/* After the connection: passes on what had arrived of the capture. */
void link_deliver_rest(struct link *link);
