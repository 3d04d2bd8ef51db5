/* The client that reaches another machine: ssh, adb or Wine. */
#pragma once

#include <signal.h>

#include "targets/address.h"

struct carrier {
	const struct target_address *address;
	const sigset_t *signal_mask;
	pid_t pid;  /* 0 unless it runs */
	int socket; /* its standard input and output */
};

/* As target_address_command has it. One that still runs is ended first. */
MUST_CHECK struct error *carrier_start(struct carrier *carrier, const char *command,
				       const char *argument);
/* Hangs up, and ends it unless it does that in time. Returns its exit status, or -1. */
int carrier_end(struct carrier *carrier, int patience_ms);
