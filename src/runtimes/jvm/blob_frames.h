/* Steps out of the frames of compiled methods and of stubs. */
#pragma once

#include "runtimes/jvm/climb.h"

/* Returns whether it got to the caller. */
bool blob_step(struct climb *climb);
