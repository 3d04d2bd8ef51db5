/* A process's diagnostics socket, and the requests that it is sent. Nothing here blocks. */
#pragma once

#include "base/buffer.h"

struct port {
	uint32_t pid;
	char *folder, *name;
	bool is_turned_off; /* by its environment */
};

/* Each generation of the request needs a newer runtime than the one before. */
enum tracing_request {
	TRACING_2 = 3,
	TRACING_WITHOUT_STACKS,
	TRACING_WITH_RUNDOWN_KEYWORDS,
	TRACING_WITH_FILTER,
};

enum session_purpose {
	FOR_RUNDOWN,
	FOR_CODE_AND_GC,
	FOR_LOCKS_TOO,
};

/* Each system has these three in its own way. */
bool port_find(struct port *port, uint32_t pid);
void port_deinit(struct port *port);
/* This and the next two give a connection that the reply will come on, or -1 with errno set. */
int port_send(const struct port *port, struct bytes message);

int port_start_session(const struct port *port, enum tracing_request request,
		       enum session_purpose purpose);
int port_stop_session(const struct port *port, uint64_t session);
/* Returns the size of the reply, or 0 until it is whole. Its session is 0 if it is a refusal. */
size_t port_read_reply(struct bytes received, uint64_t *session);
