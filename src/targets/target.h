/*
 * targets/ starts a collector and connects to it. Whatever carries the capture stream, the host
 * sees one socket.
 */
#pragma once

#include <signal.h>

#include "capture/reader.h"
#include "capture/writer.h"
#include "model/far_files.h"
#include "targets/address.h"

struct target {
	/* One of these two is set once it is started. */
	pid_t collector;
	struct remote *remote;
	struct capture_reader records;
	struct capture_writer requests;
};

struct target_setup {
	struct target_address address;
	const struct plan *plan;
	/* A program on this machine inherits it, and all else from this process as it is now. */
	const sigset_t *signal_mask;
	int interruption; /* ends the wait for another machine by becoming readable; may be -1 */
};

MUST_CHECK struct error *target_start(struct target *target, const struct target_setup *setup);
/* A collector that has gone shows as the end of its records, so this does not fail. */
void target_request(struct target *target, const struct record *request);
/* For records that have ended too soon. */
MUST_CHECK struct error *target_explain_end(const struct target *target);
/* NULL on this machine. For one other thread, whose waits target_stop_fetching ends. */
struct far_files *target_files(const struct target *target);
void target_stop_fetching(const struct target *target);
/* Hangs up, and waits for the collector. That leaves a program on this machine alone. */
void target_deinit(struct target *target);

static inline int target_socket(const struct target *target)
{
	return target->requests.socket;
}
