#include "collector/precedents.h"

enum {
	MOST_PRECEDENTS = 1 << 14,
	FURTHEST_CLASS = 4,
	CLASSES = 256,
	SLOTS = 8,
};

/* Two classes to each doubling. */
static uint64_t class_of(uint64_t length)
{
	uint64_t top = 63 - __builtin_clzll(length | 2);
	return 2 * top + (length >> (top - 1) & 1);
}

static uint64_t key_of(struct likeness likeness, uint64_t class, uint64_t turn)
{
	return likeness.place + class + (hash_integer(likeness.chance) + turn) % SLOTS * CLASSES;
}

static struct precedent find_in_class(const struct map *precedents, struct likeness likeness,
				      uint64_t class)
{
	uint64_t pair = 0;
	for (uint64_t turn = 0; turn < SLOTS && !pair; turn++)
		pair = map_get(precedents, key_of(likeness, class, turn));
	return (struct precedent){pair >> 32, (uint32_t)pair};
}

void precedents_add(struct map *precedents, struct likeness likeness, struct precedent precedent)
{
	if (precedents->count == MOST_PRECEDENTS)
		map_deinit(precedents);
	map_put(precedents, key_of(likeness, class_of(likeness.length), 0),
		pack_pair(precedent.stack, precedent.subject));
}

struct precedent precedents_find(const struct map *precedents, struct likeness likeness)
{
	return find_in_class(precedents, likeness, class_of(likeness.length));
}

struct precedent precedents_find_nearest(const struct map *precedents, struct likeness likeness)
{
	uint64_t class = class_of(likeness.length);
	struct precedent found = {0};
	for (uint64_t distance = 0; distance <= FURTHEST_CLASS && !found.stack; distance++) {
		found = find_in_class(precedents, likeness, class + distance);
		if (!found.stack)
			found = find_in_class(precedents, likeness, class - distance);
	}
	return found;
}
