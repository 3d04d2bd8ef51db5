/* Stores the names and code that the collector sends of generated code. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "capture/record.h"
#include "model/names.h"
#include "store/store.h"

/* A zeroed set is empty. */
struct generated_objects {
	struct map by_id;
};

void generated_add_object(struct generated_objects *objects, struct store *store,
			  const struct code_object *object);
void generated_remove_object(struct generated_objects *objects, object_id id);
/* Both fail if the record is malformed, or speaks of other objects. */
bool generated_add_frame(struct generated_objects *objects, struct store *store, frame_id id,
			 const struct frame_record *frame);
bool generated_read_code(const struct generated_objects *objects, const struct code_record *code,
			 struct arena *arena, struct code_range *range);
void generated_objects_deinit(struct generated_objects *objects);

static inline bool generated_has(const struct generated_objects *objects, object_id id)
{
	return map_get(&objects->by_id, id);
}
