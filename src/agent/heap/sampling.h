/* Chooses allocations by their bytes, so that the sums are right on average. */
#pragma once

#include "agent/thread.h"

/* The bytes that the block stands for; 0 if it is not chosen. */
uint64_t sampling_weigh(struct heap_state *heap, uintptr_t address, uint64_t size);
/* Forgets it. May say yes for one that was not chosen. */
bool sampling_had_chosen(uintptr_t address);
void sampling_remember(uintptr_t address);
