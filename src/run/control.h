/*
 * How `attune control` reaches a collection: datagrams to an abstract socket, which is named after
 * the result's file and goes with the process. Each side checks the other's user.
 */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/error.h"

enum control_action {
	CONTROL_PAUSE,
	CONTROL_RESUME,
	CONTROL_MARK,
	CONTROL_STATUS,
	CONTROL_STOP,
	CONTROL_ACTION_COUNT
};

enum control_state {
	STATE_RUNNING,
	STATE_PAUSED,
	STATE_FULL, /* the data limit is reached */
	STATE_ENDING,
	STATE_REFUSED,
};

enum {
	LONGEST_MARK = 255
};

struct control_request {
	uint32_t action;
	char mark[LONGEST_MARK + 1];
};

struct progress {
	uint64_t state; /* enum control_state */
	uint64_t elapsed, samples, lost_samples;
};

struct control_caller {
	struct sockaddr_un address;
	socklen_t size;
};

/* `result` is a descriptor of the result's file. Returns a socket, or -1. */
int control_listen(int result);
/* Takes the next request of the result's owner, if there is one. Others are refused. */
bool control_receive(int socket, int result, struct control_request *request,
		     struct control_caller *caller);
void control_reply(int socket, const struct control_caller *caller, struct progress progress);

/* Returns once the request is in force, or a stop is complete. A `folder` of NULL is the newest
 * result here. */
MUST_CHECK struct error *control_send(const char *folder, const struct control_request *request,
				      struct progress *progress);
