/* Copies of a remote target's files. Those with a build id are kept for later collections. */
#pragma once

#include "model/far_files.h"

/* It belongs to the thread that names frames. */
struct fetcher {
	struct far_files files; /* first, as its calls are given that */
	int socket;
	char *cache; /* NULL if there is no place for one */
};

/* Takes over the socket. Each target has a cache of its own, so none can lie about another's. */
void fetcher_init(struct fetcher *fetcher, int socket, const char *target);
void fetcher_deinit(struct fetcher *fetcher);
