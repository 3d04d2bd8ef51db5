/* The web interface's timeline. Times are seconds from the start of the run. */
#pragma once

#include <jansson.h>

#include "query/window.h"

/* The lanes, and `count` rows of threads from the `first` on. */
json_t *page_of_timeline(struct window *window, size_t first, size_t count);
/* What the thread did in the middle of the window, or anywhere in it if only samples tell. */
json_t *page_of_moment(const struct window *window, thread_id thread);
