/* Zeroed memory that is freed all at once. A zeroed arena is ready to use. */
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

struct arena {
	struct arena_block *newest;
	size_t used, capacity;
};

NEVER_NULL void *arena_alloc(struct arena *arena, size_t count, size_t size);
/* The copy is followed by a NUL. */
NEVER_NULL void *arena_copy(struct arena *arena, const void *data, size_t size);
/* NULL stays NULL. */
char *arena_strdup(struct arena *arena, const char *text);
struct bytes arena_copy_bytes(struct arena *arena, struct bytes bytes);
NEVER_NULL char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
/* Takes over all of the other's memory, which stays where it is. */
void arena_absorb(struct arena *arena, struct arena *other);
void arena_deinit(struct arena *arena);

#define ARENA_NEW(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))
/* Evaluates `vector` more than once. */
#define arena_copy_items(arena, vector) \
	arena_copy(arena, (vector)->items, (vector)->count * sizeof(*(vector)->items))
