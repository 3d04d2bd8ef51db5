/* Keeps what a guest tells through the JIT API as a jitdump, for the runtime that reads those. */
#pragma once

#include "collector/agents/guest.h"

/* A zeroed list is empty. */
struct jit_list {
	struct mapped_object *file;
	uint64_t method_count;
};

struct told_method {
	uint64_t address;
	struct bytes name; /* borrowed from what was told */
};

/* `method` starts with a struct agent_method. */
struct told_method jit_list_add(struct jit_list *list, const struct guest *guest, uint32_t tid,
				struct bytes method);
/* In the method that is there now; 0 if there is none, and else it sets `rule`. */
frame_id jit_list_frame_at(const struct guest *guest, uint64_t address, bool is_exact,
			   const struct unwind_rule **rule);
