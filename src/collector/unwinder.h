/* Turns a snapshot into the id of a whole stack, with the mappings that its process has now. */
#pragma once

#include "collector/tasks.h"

/* Zeroed but for its tasks and the writer of `stacks`, it is ready. */
struct unwinder {
	struct tasks *tasks; /* borrowed */
	struct objects objects;
	struct stacks stacks;
	VECTOR(struct frame) frames;
	VECTOR(uint64_t) stack_pointers;
	uint64_t guessed_samples;
	bool is_of_the_past; /* so a tid may be another thread's by now */
};

stack_id unwinder_stack_of(struct unwinder *unwinder, struct live_thread *thread,
			   const struct snapshot *snapshot);
/* The stack that holds nothing but the mark of `reason`. */
stack_id unwinder_unseen_stack(struct unwinder *unwinder, enum walk_end reason);
void unwinder_deinit(struct unwinder *unwinder);
