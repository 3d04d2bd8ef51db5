#include "ingest/latecomers.h"

void latecomers_add(struct latecomers *latecomers, object_id id)
{
	map_put_pointer(&latecomers->by_id, id, must_calloc(1, sizeof(struct latecomer)));
}

void latecomer_add_frame(struct latecomer *latecomer, struct namer *namer, frame_id id,
			 struct frame frame)
{
	if (latecomer->is_described)
		namer_add_frame(namer, id, frame, 0);
	else
		vector_push(&latecomer->frames, (struct waiting_frame){id, frame.address});
}

void latecomer_describe(struct latecomer *latecomer, struct namer *namer,
			const struct code_object *object)
{
	latecomer->is_described = true;
	latecomer->is_method = object->kind == OBJECT_JIT_OF_IL;
	namer_add_object(namer, object, -1, (struct saved_code){0});
	vector_each(frame, &latecomer->frames)
		namer_add_frame(namer, frame->id, (struct frame){object->id, frame->address}, 0);
	vector_free(&latecomer->frames);
}

static void free_latecomer(struct latecomer *latecomer)
{
	vector_free(&latecomer->frames);
	free(latecomer);
}

void latecomers_remove(struct latecomers *latecomers, object_id id)
{
	free_latecomer(latecomers_find(latecomers, id));
	map_remove(&latecomers->by_id, id);
}

void latecomers_deinit(struct latecomers *latecomers)
{
	map_each(entry, &latecomers->by_id)
		free_latecomer(entry->pointer);
	map_deinit(&latecomers->by_id);
}
