#include "base/vector.h"

#include "base/memory.h"

void *vector_grown(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(needed, *capacity * 2 ?: 8);
	return must_realloc(items, *capacity, item_size);
}
