/* Where a limit on rows cuts, found without sorting them. */
#pragma once

#include "base/vector.h"

typedef VECTOR(uint64_t) weight_list;

/* The heaviest has place 1. Gives 0 for a place that none has. */
uint64_t weight_in_place(const uint64_t *weights, size_t count, size_t place);
