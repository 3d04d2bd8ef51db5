/* What one thread did in a window, piece by piece and at full detail. */
#pragma once

#include "query/task_choice.h"
#include "query/window.h"

/* Instants. One starts no earlier than the last has ended. */
struct span {
	uint64_t start, end;
	stack_id stack;
	struct context context;
};

struct span_visitor {
	void *context;
	void (*visit)(void *context, const struct span *span);
};

/* Without waits, those are the samples of `metric`, and ones that follow closely touch. */
void spans_visit(struct window *window, const struct task_choice *tasks, thread_id thread,
		 uint32_t metric, struct span_visitor visitor);
