#include "base/interner.h"

static uint64_t hash_bytes(struct bytes bytes)
{
	uint64_t hash = bytes.size;
	for (size_t i = 0; i < bytes.size; i += sizeof(uint64_t)) {
		uint64_t word = 0;
		memcpy(&word, bytes.data + i, MIN(sizeof(word), bytes.size - i));
		hash = hash_integer(hash ^ word);
	}
	return hash;
}

/* Leaves `hash` where the key is, or would go. */
static uint32_t probe(const struct interner *interner, struct bytes key, uint64_t *hash)
{
	uint32_t id;
	*hash = hash_bytes(key);
	while ((id = map_get(&interner->id_by_hash, *hash)) &&
	       !bytes_equal(interner_key(interner, id), key))
		++*hash;
	return id;
}

uint32_t interner_find(const struct interner *interner, struct bytes key)
{
	return probe(interner, key, &(uint64_t){0});
}

uint32_t interner_add(struct interner *interner, struct bytes key, bool *added)
{
	uint64_t hash;
	uint32_t id = probe(interner, key, &hash);
	if (added)
		*added = !id;
	if (id)
		return id;
	vector_push(&interner->keys, arena_copy_bytes(&interner->arena, key));
	map_put(&interner->id_by_hash, hash, interner->keys.count);
	return interner->keys.count;
}

struct bytes interner_key(const struct interner *interner, uint32_t id)
{
	return interner->keys.items[id - 1];
}

void interner_deinit(struct interner *interner)
{
	arena_deinit(&interner->arena);
	map_deinit(&interner->id_by_hash);
	vector_free(&interner->keys);
}
