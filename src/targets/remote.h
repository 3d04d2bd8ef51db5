/* A collector on another machine, which a thread makes look like one of this. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "capture/link.h"
#include "targets/carrier.h"
#include "targets/fetcher.h"
#include "targets/target.h"

struct remote {
	struct target_address address;
	struct carrier carrier;
	struct link link;
	pthread_t thread;
	bool has_thread;
	atomic_bool is_broken;
	struct fetcher fetcher;
};

MUST_CHECK struct error *remote_start(struct target *target, const struct target_setup *setup);
/* After its socket has been shut down, and that of the capture closed. */
void remote_destroy(struct remote *remote);
