/* The anonymous mappings of a guest, which it may unmap in any pieces. A zeroed list is empty. */
#pragma once

#include "collector/agents/heap_books.h"

struct region {
	uint64_t start;
	struct holding holding; /* whose bytes are its size */
};

typedef VECTOR(struct region) region_list;

/* Its addresses must be free. */
void regions_add(region_list *regions, struct region region);
/* Moves all that lies in the range to the end of `taken`. */
void regions_take(region_list *regions, uint64_t start, uint64_t size, region_list *taken);
