/* Walks the stack of an allocation, as far as it differs from the thread's last. */
#pragma once

#include "agent/thread.h"

/* The registers of a hook's caller. */
struct caller {
	uintptr_t pc, sp, fp;
};

#define CALLER()                                                                                   \
	((struct caller){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
			 *(uintptr_t *)__builtin_frame_address(0)})

void stacks_tell_allocation(struct agent_thread *thread, const struct caller *caller,
			    struct agent_allocation allocation);
