/* One collection, from its plan to its last record. */
#pragma once

#include <stdatomic.h>

#include "windows/launch.h"
#include "windows/recorder.h"

struct session {
	int requests, records; /* both block; without a host, `requests` is -1 */
	HANDLE streams[3];     /* for a program */
	struct plan plan;      /* without a host */
	atomic_bool wants_stop;

	struct capture_writer writer;
	struct recorder recorder;
	struct launch launch;
	bool has_started;
};

void session_init(struct session *session);
/* A failure has also been sent as a record. */
MUST_CHECK struct error *session_run(struct session *session);
