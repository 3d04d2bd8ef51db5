/*
 * Rows of different contexts have nothing in common. So a view adds up its buckets in slices, each
 * of which stays in the cache and has a CPU to itself.
 */
#pragma once

#include "query/groups.h"

/* Indexes of buckets: by the class of their context, and within that as they were. */
struct bucket_slice {
	const uint32_t *first, *end;
};

/* No class is split, and the slices do not depend on the number of CPUs. */
struct bucket_slices {
	uint32_t *indexes;
	VECTOR(struct bucket_slice) list;
};

void bucket_slices_init(struct bucket_slices *slices, struct groups *groups);
void bucket_slices_deinit(struct bucket_slices *slices);

/* For a loop over a slice, whose buckets may lie far apart. */
static ALWAYS_INLINE const struct bucket *bucket_in_turn(const struct selection *selection,
							 const uint32_t *index, const uint32_t *end)
{
	enum {
		DISTANCE = 4
	};
	if (end - index > DISTANCE + DISTANCE) {
		__builtin_prefetch(&selection->buckets.items[index[DISTANCE + DISTANCE]]);
		bucket_read_ahead(selection, &selection->buckets.items[index[DISTANCE]]);
	}
	return &selection->buckets.items[*index];
}
