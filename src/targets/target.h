/*
 * targets/ starts a collector and connects to it. Whatever carries the capture stream, the host
 * sees one socket.
 */
#pragma once

#include <signal.h>

#include "capture/reader.h"
#include "capture/writer.h"

struct target {
	pid_t carrier; /* the process at the other end; 0 until it is started */
	struct capture_reader records;
	struct capture_writer requests;
};

/* The program inherits `signal_mask`, and all else from this process as it is now. */
MUST_CHECK struct error *target_start_local(struct target *target, const sigset_t *signal_mask);
/* A collector that has gone shows as the end of its records, so this does not fail. */
void target_request(struct target *target, const struct record *request);
/* Hangs up, and waits for the collector, which leaves the program alone. */
void target_deinit(struct target *target);

static inline int target_socket(const struct target *target)
{
	return target->requests.socket;
}
