/* Walks the stack of a hook's caller, as far as it differs from the thread's last. */
#pragma once

#include "agent/thread.h"

/* The registers of a hook's caller. */
struct caller {
	uintptr_t pc, sp, fp;
};

#define CALLER()                                                                                   \
	((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
			 *(uintptr_t *)__builtin_frame_address(0)})

/* Tells `record`, of whole words, and then the frames. It fills in `stack`, which lies in that. */
void stacks_tell(struct agent_thread *thread, const struct caller *caller, enum agent_news news,
		 struct bytes record, struct agent_stack *stack);
