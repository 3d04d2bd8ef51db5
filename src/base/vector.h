/* Growable arrays. A zeroed vector is empty. Growing one moves its items. */
#pragma once

#include "base/macros.h"

#define VECTOR(type)                    \
	struct {                        \
		type *items;            \
		size_t count, capacity; \
	}

#define AUTO_VECTOR AUTO_FREE /* `items` comes first */

__attribute__((returns_nonnull)) void *vector_grown(void *items, size_t *capacity, size_t needed,
						    size_t item_size);

#define vector_reserve(vector, needed)                                                       \
	do {                                                                                 \
		if ((needed) > (vector)->capacity || !(vector)->items)                       \
			(vector)->items = vector_grown((vector)->items, &(vector)->capacity, \
						       needed, sizeof(*(vector)->items));    \
	} while (0)

/* Evaluates to the address of the new item. */
#define vector_push(vector, ...)                                    \
	({                                                          \
		typeof(*(vector)->items) pushed_item = __VA_ARGS__; \
		vector_reserve(vector, (vector)->count + 1);        \
		(vector)->items[(vector)->count] = pushed_item;     \
		&(vector)->items[(vector)->count++];                \
	})

/* Adds zeroed items until there are at least `wanted`. */
#define vector_extend_to(vector, wanted)                                       \
	do {                                                                   \
		size_t wanted_count = (wanted);                                \
		vector_reserve(vector, wanted_count);                          \
		if (wanted_count > (vector)->count) {                          \
			__builtin_memset((vector)->items + (vector)->count, 0, \
					 (wanted_count - (vector)->count) *    \
						 sizeof(*(vector)->items));    \
			(vector)->count = wanted_count;                        \
		}                                                              \
	} while (0)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

#define vector_each(item, vector)                                                                  \
	for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)

#define vector_sort(vector, compare)                                                      \
	do {                                                                              \
		if ((vector)->count > 1)                                                  \
			qsort((vector)->items, (vector)->count, sizeof(*(vector)->items), \
			      compare);                                                   \
	} while (0)

/* The last item whose `field` is at most `key`, or NULL, in a vector sorted by that field. */
#define vector_floor(vector, field, key)                                    \
	({                                                                  \
		size_t floor_low = 0, floor_high = (vector)->count;         \
		while (floor_low < floor_high) {                            \
			size_t floor_middle = (floor_low + floor_high) / 2; \
			if ((vector)->items[floor_middle].field <= (key))   \
				floor_low = floor_middle + 1;               \
			else                                                \
				floor_high = floor_middle;                  \
		}                                                           \
		floor_low ? &(vector)->items[floor_low - 1] : NULL;         \
	})

#define vector_free(vector)                               \
	do {                                              \
		free((void *)(vector)->items);            \
		(vector)->items = NULL;                   \
		(vector)->count = (vector)->capacity = 0; \
	} while (0)

typedef VECTOR(const char *) text_list;
