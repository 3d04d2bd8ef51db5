/* A result over time, in Chrome's Trace Event Format, which Perfetto opens. */
#pragma once

#include <stdio.h>

#include "query/window.h"

/* Gives the window the columns that suit its counters. */
MUST_CHECK struct error *trace_window_init(struct window *window, const struct profile *profile,
					   const struct query *query);
/* Stacks are those of the samples of `metric`, or of all time if the result has waits. */
void trace_write(FILE *out, struct window *window, uint32_t metric);
