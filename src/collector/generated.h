/* Writes the code that a runtime describes to the capture stream. */
#pragma once

#include "collector/unwinder.h"

/* Of one process. */
struct generated {
	struct unwinder *unwinder;
	const char *root; /* as a code object has them */
	uint32_t owner;
};

/* It borrows `generated`, and has only the calls for code. */
struct runtime_host generated_host(struct generated *generated);
