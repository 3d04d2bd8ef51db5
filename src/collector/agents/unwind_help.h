/* Gives the walker inside a guest what it cannot find out by itself. */
#pragma once

#include "collector/agents/answer.h"
#include "collector/agents/guest.h"

/* Zeroed, it is ready. */
struct unwind_help {
	struct map file_by_object; /* + 1 */
};

/* For ASK_MODULE, ASK_RULE, ASK_GENERATED and ASK_CALL. */
void unwind_help_answer(struct unwind_help *help, const struct guest *guest,
			const struct agent_message *question, struct answer *answer);
void unwind_help_deinit(struct unwind_help *help);
