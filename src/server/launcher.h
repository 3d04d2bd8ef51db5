/* Runs `attune collect` for the form of a new analysis, one at a time. */
#pragma once

#include <jansson.h>
#include <signal.h>
#include <stdio.h>

#include "base/options.h"
#include "run/control.h"

struct launch {
	const char *analysis;
	const char *working_folder; /* of the program; NULL for ours */
	text_list command;
	const struct arguments *arguments; /* those of `attune collect` among them are passed on */
};

/* Zeroed but for the first two, it is ready. */
struct launcher {
	const struct option_spec *const *options; /* of `attune collect`; ends in NULL */
	const sigset_t *signal_mask;		  /* for what it starts */
	pid_t pid;				  /* 0 once it has ended */
	int exit_status;
	char *folder; /* of the last result; NULL before the first */
	FILE *output;
};

/* The analyses and the options. */
json_t *launcher_choices(const struct launcher *launcher);
/* What a user would type for it. */
MUST_CHECK struct error *launcher_command_line(const struct launcher *launcher,
					       const struct launch *launch, json_t **line);
MUST_CHECK struct error *launcher_start(struct launcher *launcher, const struct launch *launch);
MUST_CHECK struct error *launcher_control(struct launcher *launcher, enum control_action action);
json_t *launcher_status(struct launcher *launcher);
/* Stops a collection that is running, and waits until its result is whole. */
void launcher_deinit(struct launcher *launcher);
