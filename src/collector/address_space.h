/* The executable mappings of one process, as of now. A zeroed space is empty. */
#pragma once

#include "base/vector.h"
#include "model/ids.h"

struct mapping {
	struct run_addr start, end;
	uint64_t file_offset;
	struct mapped_object *object;
	bool is_examined; /* for an assembly in memory of no file */
};

struct address_space {
	struct mapping *items; /* sorted, and never overlapping */
	size_t count, capacity;
};

/* Older mappings give way where the new one overlaps them. */
void address_space_add(struct address_space *space, struct mapping mapping);
struct mapping *address_space_find(const struct address_space *space, struct run_addr address);
struct address_space address_space_copy(const struct address_space *space);
void address_space_deinit(struct address_space *space);
