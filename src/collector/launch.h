/* Starts the program in two steps, so that sampling can be set up before its first instruction. */
#pragma once

#include <signal.h>

#include "base/bytes.h"
#include "base/error.h"

struct launch {
	pid_t pid;
	int gate; /* the child waits for a byte here, and answers with the errno of a failed exec */
	const char *program; /* borrowed from the command */
	bool has_ended;
	int exit_status;   /* as a shell gives it */
	uint64_t cpu_time; /* with that of the children that it waited for */
};

/* What the collector changes in itself, and the program must get as the user had it. */
struct inherited_signals {
	sigset_t mask;
	struct sigaction on_child;
};

MUST_CHECK struct error *launch_prepare(struct launch *launch, struct bytes command,
					const struct inherited_signals *signals);
MUST_CHECK struct error *launch_release(struct launch *launch);
/* The two halves of that. */
MUST_CHECK struct error *launch_open_gate(const struct launch *launch);
MUST_CHECK struct error *launch_confirm(const struct launch *launch);
/* The file that it will run, which the caller frees; NULL if there is none. */
char *launch_find_program(const struct launch *launch);
/* Notes the program's end, without waiting for it. Returns `has_ended`. */
bool launch_reap(struct launch *launch);
/* A program that was never released exits; one that was runs on. */
void launch_deinit(struct launch *launch);
