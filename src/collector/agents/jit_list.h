/* Keeps what a guest tells through the JIT API as a jitdump, for the runtime that reads those. */
#pragma once

#include "collector/agents/guest.h"

/* A zeroed list is empty. */
struct jit_list {
	struct mapped_object *file;
	uint64_t method_count;
};

/* `method` starts with a struct agent_method. */
void jit_list_add(struct jit_list *list, const struct guest *guest, uint32_t tid,
		  struct bytes method);
