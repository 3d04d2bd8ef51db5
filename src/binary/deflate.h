#pragma once

#include "base/arena.h"

/* The first `size` bytes of a stream with no header; empty unless it has as many. */
struct bytes inflate_raw(struct arena *arena, struct bytes compressed, uint64_t size);
