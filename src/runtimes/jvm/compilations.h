/* Tells the host of compiled methods: what is inlined where, at which lines, and their code. */
#pragma once

#include "runtimes/jvm/methods.h"
#include "runtimes/jvm/stubs.h"

/* It borrows all that it points to. */
struct compilations {
	struct blobs *blobs;
	struct methods *methods;
	struct stubs *stubs;
	const char *top_tier;
	bool all_have_precise_lines;
};

/* Fails if the code has been freed before it could be described. */
bool compilations_frame(struct compilations *compilations, struct blob *blob, uint64_t pc,
			struct frame *frame);
/* Counts a sample, and sends the instructions once they are worth their size. */
void compilations_reward(struct compilations *compilations, struct blob *blob, bool is_innermost);
