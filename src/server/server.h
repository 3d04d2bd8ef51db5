/*
 * server/ gives the web interface its page and its answers, over HTTP on the loopback address. One
 * thread answers all requests; another only opens the first result ahead of them. It computes
 * nothing, and opens no result but those that it lists.
 */
#pragma once

#include "server/gate.h"
#include "server/launcher.h"
#include "server/library.h"

struct server {
	struct gate gate;
	struct library library;
	struct launcher launcher;
	struct MHD_Daemon *daemon;
	uint16_t port;
};

/* `library` and `launcher` are set. A `port` of 0 takes a free one. */
MUST_CHECK struct error *server_listen(struct server *server);
/* Returns once `stop` is readable. */
MUST_CHECK struct error *server_run(struct server *server, int stop);
void server_deinit(struct server *server);
