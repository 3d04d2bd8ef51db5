#include "base/map.h"

#include <string.h>

#include "base/memory.h"

static void grow(struct map *map)
{
	struct map old = *map;
	map->capacity = old.capacity * 2 ?: 16;
	map->slots = must_calloc(map->capacity, sizeof(*map->slots));
	/* A fresh page that is first read, and then written, faults twice. */
	memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].value)
			*map_probe(map, old.slots[i].key) = old.slots[i];
	free(old.slots);
}

void map_put(struct map *map, uint64_t key, uint64_t value)
{
	if (map->count >= map->capacity / 2)
		grow(map);
	struct map_entry *entry = map_probe(map, key);
	map->count += !entry->value;
	*entry = (struct map_entry){.key = key, .value = value};
}

void map_put_pointer(struct map *map, uint64_t key, const void *pointer)
{
	map_put(map, key, (uintptr_t)pointer);
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_get(map, key))
		return;
	struct map_entry *hole = map_probe(map, key);
	hole->value = 0;
	map->count--;

	/* Entries that probed past the hole are placed again. */
	size_t mask = map->capacity - 1;
	for (size_t i = (size_t)(hole - map->slots + 1) & mask; map->slots[i].value;
	     i = (i + 1) & mask) {
		struct map_entry moved = map->slots[i];
		map->slots[i].value = 0;
		*map_probe(map, moved.key) = moved;
	}
}

void map_clear(struct map *map)
{
	if (map->count)
		memset(map->slots, 0, map->capacity * sizeof(*map->slots));
	map->count = 0;
}

void map_deinit(struct map *map)
{
	free(map->slots);
	*map = (struct map){0};
}
