#include "collector/address_space.h"

void address_space_add(struct address_space *space, struct mapping mapping)
{
	if (mapping.end.v <= mapping.start.v)
		return;
	struct address_space merged = {0};
	vector_reserve(&merged, space->count + 2);
	vector_each(old, space) {
		if (old->start.v < mapping.start.v)
			vector_push(&merged, *old)->end.v = MIN(old->end.v, mapping.start.v);
	}
	vector_push(&merged, mapping);
	vector_each(old, space) {
		if (old->end.v <= mapping.end.v)
			continue;
		struct mapping *rest = vector_push(&merged, *old);
		rest->start.v = MAX(old->start.v, mapping.end.v);
		rest->file_offset += rest->start.v - old->start.v;
	}
	address_space_deinit(space);
	*space = merged;
}

struct mapping *address_space_find(const struct address_space *space, struct run_addr address)
{
	struct mapping *mapping = vector_floor(space, start.v, address.v);
	return mapping && address.v < mapping->end.v ? mapping : NULL;
}

struct address_space address_space_copy(const struct address_space *space)
{
	struct address_space copy = {0};
	vector_each(mapping, space)
		vector_push(&copy, *mapping);
	return copy;
}

void address_space_deinit(struct address_space *space)
{
	vector_free(space);
}
