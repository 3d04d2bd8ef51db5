/* Gives each distinct run of bytes an id, counting from 1. A zeroed interner is empty. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

struct interner {
	struct arena arena;
	struct map id_by_hash;
	VECTOR(struct bytes) keys;
};

/* `added` may be NULL. */
uint32_t interner_add(struct interner *interner, struct bytes key, bool *added);
/* 0 if absent. */
uint32_t interner_find(const struct interner *interner, struct bytes key);
/* The interner's own copy, which a NUL follows. */
struct bytes interner_key(const struct interner *interner, uint32_t id);
void interner_deinit(struct interner *interner);
