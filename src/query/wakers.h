/* For an engine that does not see wake-ups: guesses who ended each wait, from who ran then. */
#pragma once

#include "query/timeline.h"

void wakers_infer(const struct profile *profile, struct timeline *timeline);
