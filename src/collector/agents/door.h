/* The socket that agents ask through, and the environment that leads them there. */
#pragma once

#include "base/error.h"
#include "collector/agents/answer.h"
#include "model/agent_protocol.h"

struct door {
	bool is_open, has_turned_away;
	int listener, library;
	int spare;  /* given up to turn a caller away when no descriptor is left */
	int wakeup; /* readable when somebody is there */
	struct agent_keys keys;
	VECTOR(int) callers; /* who have yet to ask */
	void *message;
};

struct asked {
	int caller;
	uint32_t pid;
	const struct agent_message *message;
	struct bytes rest; /* both until the next question */
};

/* Changes our own environment, for the program to inherit. */
MUST_CHECK struct error *door_open(struct door *door, const struct plan *plan);
void door_deinit(struct door *door);
/* Does not wait. */
bool door_next(struct door *door, struct asked *asked);
/* Takes over the answer's parts. NULL refuses. */
void door_answer(const struct door *door, const struct asked *asked, struct answer *answer);
