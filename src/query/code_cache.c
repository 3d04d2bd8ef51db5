#include "query/code_cache.h"

struct error *code_cache_find(struct code_cache *cache, const struct profile_frame *frame,
			      const struct code_range **range)
{
	uintptr_t object = (uintptr_t)&frame->part->objects.items[frame->frame.object];
	code_range_list *code = map_get_pointer(&cache->by_object, object);
	if (!code) {
		AUTO_VECTOR code_range_list read = {0};
		TRY(part_read_code(frame->part, frame->frame.object, &cache->arena, &read));
		code = ARENA_NEW(&cache->arena, code_range_list, 1);
		*code = (code_range_list){arena_copy_items(&cache->arena, &read), read.count};
		map_put_pointer(&cache->by_object, object, code);
	}
	*range = vector_floor(code, start.v, frame->frame.address.v);
	if (*range && frame->frame.address.v - (*range)->start.v >= (*range)->code.size)
		*range = NULL;
	return NULL;
}

void code_cache_deinit(struct code_cache *cache)
{
	map_deinit(&cache->by_object);
	arena_deinit(&cache->arena);
}
