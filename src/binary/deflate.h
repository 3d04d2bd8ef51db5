#pragma once

#include "base/arena.h"

/* Of a stream with no header. Empty unless it gives exactly `size` bytes. */
struct bytes inflate_raw(struct arena *arena, struct bytes compressed, uint64_t size);
