/* Tells the host what the bodies are, as the catalogue comes to know it. */
#pragma once

#include "runtimes/dotnet/bodies.h"

/*
 * The events up to `heard_until` have come, and all code of before `listed_until` has been told of.
 * A body that both are past is described, if need be as unknown. Returns whether one is waiting for
 * a rundown.
 */
bool bodies_describe(struct bodies *bodies, uint64_t heard_until, uint64_t listed_until);
/* Sends the instructions of those that have earned it. */
void bodies_list(struct bodies *bodies);
