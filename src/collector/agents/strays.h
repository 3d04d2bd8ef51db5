/* Notes the processes that run without the agent, where nothing else would show them. */
#pragma once

#include "collector/agents/guest.h"

/* Zeroed, it is ready. */
struct strays {
	struct map suspects; /* by pid; a process that is just starting has no agent yet */
};

/* `hosts` has the pids of the guests. */
void strays_look(struct strays *strays, struct guest_house *house, uint32_t root,
		 const struct map *hosts);
void strays_note(struct guest_house *house, const char *name);
void strays_deinit(struct strays *strays);
