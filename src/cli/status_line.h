/*
 * Progress on the terminal's last row, which is kept out of the scrolling area. The program shares
 * the terminal, and its output is never overwritten.
 */
#pragma once

#include "run/collection.h"

/* A zeroed one is hidden. */
struct status_line {
	bool is_shown;
	unsigned row; /* 0 where the terminal has no known rows, and the cursor's own is used */
};

/* Does nothing unless standard error is a terminal that is ours to draw on. */
void status_line_show(struct status_line *status, const struct progress *progress);
void status_line_hide(struct status_line *status);
const char *progress_text(const struct progress *progress, struct arena *arena);
