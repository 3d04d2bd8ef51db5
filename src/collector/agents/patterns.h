/* The user's choice of modules and functions to trace. */
#pragma once

#include "collector/agents/guest.h"

/* Zeroed but for its plan, it is ready. */
struct patterns {
	const struct plan *plan;
	struct map matched; /* by the address of the pattern */
};

bool patterns_choose_module(struct patterns *patterns, const char *path, bool is_program);
/* `symbol` may be NULL. */
bool patterns_choose_function(void *patterns, const char *symbol);
void patterns_note_unmatched(const struct patterns *patterns, struct guest_house *house);
void patterns_deinit(struct patterns *patterns);
