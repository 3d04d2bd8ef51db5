#pragma once

#include "probes/module.h"

/* The offset of one of the jumps that follow a window's head. */
static inline size_t window_place(const struct window *window, size_t index)
{
	return window->head_size + index * JUMP_SIZE;
}

static inline bool reaches_shortly(uint64_t from, uint64_t to)
{
	return (int64_t)(to - from) == (int8_t)(to - from);
}
