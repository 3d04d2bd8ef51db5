/* One line a stack, as flame graph tools read it. */
#pragma once

#include <stdio.h>

#include "query/selection.h"

/* Of the leading metric; times in microseconds. `with_threads` adds a process and a thread frame.
 */
void folded_write(FILE *out, const struct selection *selection, bool with_threads);
