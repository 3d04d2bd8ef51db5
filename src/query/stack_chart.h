/* One thread's stacks over time. */
#pragma once

#include "query/window.h"

/* A row for each box: a function at one depth, from one column to another. */
void stack_chart_of(struct window *window, thread_id thread, struct table *table);
