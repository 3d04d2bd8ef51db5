/* Puts the agent into a static x86-64 program, which has no loader to do that. */
#pragma once

#include "collector/launch.h"

/* Whether the file that it will run needs that, and gains no privilege that a tracer would cost it.
 */
bool injector_suits(const struct launch *launch);
/* In place of launch_release. `problem` says why the program runs without the agent, or is NULL. */
MUST_CHECK struct error *injector_release(struct launch *launch, int library, const char **problem);
