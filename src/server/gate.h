/* Who gets an answer. Whoever does can run programs as this user. */
#pragma once

#include <netinet/in.h>

#include "base/error.h"

enum {
	SECRET_LENGTH = 32
};

struct gate {
	char token[SECRET_LENGTH + 1]; /* the first component of every route */
	/* Stands in for it on a browser's command line, which all users can read. */
	char ticket[SECRET_LENGTH + 1];
};

MUST_CHECK struct error *gate_init(struct gate *gate);
/* By the headers of those names, either of which may be NULL. */
bool gate_admits_site(const char *host, const char *origin);
/* What follows the token; NULL unless the URL starts with it. */
const char *gate_path_within(const struct gate *gate, const char *url);
/* Only on a connection that is this user's own. */
bool gate_honours_ticket(const struct gate *gate, const char *url, const struct sockaddr_in *peer,
			 uint16_t own_port);
