#include "cli/status_line.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>

#include "base/clock.h"
#include "base/text.h"

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_AND_UP "\033D\033M" /* scrolls, if the cursor is on the last row */
#define SCROLL_ROWS_UP_TO "\033[1;%ur"
#define SCROLL_ALL_ROWS "\033[r"
#define CLEAR_ROW "\033[%u;1H\033[2K"

enum {
	FEWEST_ROWS = 3,
	PLAIN_WIDTH = 72
};

static bool terminal_is_ours(void)
{
	struct termios modes;
	pid_t foreground = tcgetpgrp(STDERR_FILENO);
	/* A program that reads single keys draws the screen itself. */
	return tcgetattr(STDERR_FILENO, &modes) == 0 && (modes.c_lflag & ICANON) &&
	       (foreground <= 0 || foreground == getpgrp());
}

void status_line_hide(struct status_line *status)
{
	if (status->row)
		fprintf(stderr, SAVE_CURSOR SCROLL_ALL_ROWS CLEAR_ROW RESTORE_CURSOR, status->row);
	else if (status->is_shown)
		fprintf(stderr, "\r%*s\r", PLAIN_WIDTH, "");
	*status = (struct status_line){0};
}

const char *progress_text(const struct progress *progress, struct arena *arena)
{
	static const char *const states[] = {[STATE_RUNNING] = "running",
					     [STATE_PAUSED] = "paused",
					     [STATE_FULL] = "data limit reached",
					     [STATE_ENDING] = "ended"};
	return arena_format(arena, "%s: %.1f s, %s samples, %s lost", states[progress->state],
			    ns_to_seconds(progress->elapsed),
			    text_of_count(arena, progress->samples),
			    text_of_count(arena, progress->lost_samples));
}

static const char *describe(const struct progress *progress, struct arena *arena)
{
	return arena_format(arena, "attune %s%s", progress_text(progress, arena),
			    progress->state == STATE_ENDING ? "; reading symbols" : "");
}

void status_line_show(struct status_line *status, const struct progress *progress)
{
	if (!terminal_is_ours()) {
		status_line_hide(status);
		return;
	}
	struct winsize size = {0};
	ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
	unsigned row = size.ws_row >= FEWEST_ROWS && size.ws_col &&
				       !text_equal(getenv("TERM") ?: "", "dumb")
			       ? size.ws_row
			       : 0;
	if (status->is_shown && row != status->row)
		status_line_hide(status);
	if (row && !status->is_shown)
		fprintf(stderr, DOWN_AND_UP SAVE_CURSOR SCROLL_ROWS_UP_TO RESTORE_CURSOR, row - 1);
	*status = (struct status_line){true, row};

	AUTO(arena) struct arena arena = {0};
	if (row)
		fprintf(stderr, SAVE_CURSOR CLEAR_ROW "%.*s" RESTORE_CURSOR, row, size.ws_col - 1,
			describe(progress, &arena));
	else
		fprintf(stderr, "\r%-*s\r", PLAIN_WIDTH, describe(progress, &arena));
}
