/* The compilations that are described only after their first frames, which wait for that. */
#pragma once

#include "base/map.h"
#include "ingest/namer.h"

struct waiting_frame {
	frame_id id;
	struct image_addr address;
};

struct latecomer {
	bool is_described, is_method;
	VECTOR(struct waiting_frame) frames;
};

/* A zeroed set is empty. */
struct latecomers {
	struct map by_id;
};

void latecomers_add(struct latecomers *latecomers, object_id id);
void latecomer_add_frame(struct latecomer *latecomer, struct namer *namer, frame_id id,
			 struct frame frame);
void latecomer_describe(struct latecomer *latecomer, struct namer *namer,
			const struct code_object *object);
void latecomers_remove(struct latecomers *latecomers, object_id id);
void latecomers_deinit(struct latecomers *latecomers);

/* NULL for any other object. */
static inline struct latecomer *latecomers_find(const struct latecomers *latecomers, object_id id)
{
	return map_get_pointer(&latecomers->by_id, id);
}
