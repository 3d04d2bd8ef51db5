/* A hash map from integers to non-zero integers or pointers. A zeroed map is empty. */
#pragma once

#include "base/macros.h"

struct map_entry {
	uint64_t key;
	union {
		uint64_t value; /* 0 in a free slot */
		void *pointer;
	};
};

struct map {
	struct map_entry *slots;
	size_t count, capacity;
};

static inline uint64_t hash_integer(uint64_t value)
{
	__uint128_t product = (__uint128_t)(value ^ 0x2d358dccaa6c78a5) * 0x9e3779b97f4a7c15;
	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* The entry of `key`, or the free slot where it would go. */
static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
	size_t mask = map->capacity - 1;
	size_t i = hash_integer(key) & mask;
	while (map->slots[i].value && map->slots[i].key != key)
		i = (i + 1) & mask;
	return &map->slots[i];
}

/* 0 if absent. */
static inline uint64_t map_get(const struct map *map, uint64_t key)
{
	return map->count ? map_probe(map, key)->value : 0;
}

static inline void *map_get_pointer(const struct map *map, uint64_t key)
{
	return map->count ? map_probe(map, key)->pointer : NULL;
}

static inline void map_read_ahead(const struct map *map, uint64_t key)
{
	if (map->count)
		__builtin_prefetch(&map->slots[hash_integer(key) & (map->capacity - 1)]);
}

/* In no particular order. The loop must neither add nor remove a key. */
#define map_each(entry, map)                                           \
	for (struct map_entry *entry = (map)->slots;                   \
	     entry && entry < (map)->slots + (map)->capacity; entry++) \
		if (entry->value)

void map_put(struct map *map, uint64_t key, uint64_t value);
void map_put_pointer(struct map *map, uint64_t key, const void *pointer);
void map_remove(struct map *map, uint64_t key);
/* It keeps its memory. */
void map_clear(struct map *map);
void map_deinit(struct map *map);
