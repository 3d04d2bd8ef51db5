/* The signals that attune takes over while it collects. */
#pragma once

#include <signal.h>

#include "base/error.h"

struct signal_watch {
	int fd; /* readable when one has come */
	sigset_t original_mask;
	bool is_active;
};

struct caught_signal {
	int number; /* 0 if none is left */
	bool ends_collection;
	bool reached_program; /* a terminal signals the whole process group */
};

MUST_CHECK struct error *signal_watch_init(struct signal_watch *watch);
void signal_watch_deinit(struct signal_watch *watch);
struct caught_signal signal_watch_take(const struct signal_watch *watch);
/* Does what SIGTSTP would have done, and returns when the process is continued. */
void signal_watch_suspend(void);
