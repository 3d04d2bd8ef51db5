/* The stacks that an agent walks. Each is told by how it differs from its thread's last. */
#pragma once

#include "collector/agents/guest.h"

/* A zeroed one is empty. */
struct told_stack {
	VECTOR(stack_id) levels; /* from the root on */
	stack_id root;
};

stack_id told_stack_take(struct told_stack *told, const struct guest *guest,
			 struct agent_stack stack, struct cursor *frames);

static inline void told_stack_deinit(struct told_stack *told)
{
	vector_free(&told->levels);
}
