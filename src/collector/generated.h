/* Writes the code that a runtime describes to the capture stream. */
#pragma once

#include "collector/unwinder.h"

/* Of one process. */
struct generated {
	struct unwinder *unwinder;
	const char *root; /* as a code object has them */
	uint32_t owner;
	VECTOR(object_id) added; /* but for the functions that it shares with others */
};

/* It borrows `generated`, and has only the calls for code. */
struct runtime_host generated_host(struct generated *generated);
/* Once no stack that holds its code is still to come. */
void generated_release_code(const struct generated *generated);
void generated_deinit(struct generated *generated);
