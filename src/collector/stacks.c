#include "collector/stacks.h"

void stacks_announce_object(struct stacks *stacks, struct mapped_object *object)
{
	object->record.id = ++stacks->objects_announced;
	capture_write_object(stacks->writer, &object->record,
			     object->record.kind == OBJECT_UNREADABLE ? -1 : object->fd);
}

void stacks_retire_object(struct stacks *stacks, const struct mapped_object *object)
{
	if (object->record.id)
		capture_write(stacks->writer,
			      &(struct record){RECORD_RETIREMENT, .retired = object->record.id});
}

frame_id stacks_announce_frame(struct stacks *stacks, struct mapped_object *object,
			       struct image_addr address, struct bytes lines)
{
	if (!object->record.id)
		stacks_announce_object(stacks, object);
	map_put(&object->frame_by_address, address.v, ++stacks->frames_announced);
	capture_write(
		stacks->writer,
		&(struct record){RECORD_FRAME, .frame = {{object->record.id, address}, lines}});
	return stacks->frames_announced;
}

frame_id stacks_intern_frame(struct stacks *stacks, struct mapped_object *object,
			     struct image_addr address)
{
	return map_get(&object->frame_by_address, address.v)
		       ?: stacks_announce_frame(stacks, object, address, (struct bytes){0});
}

stack_id stacks_intern_call(struct stacks *stacks, struct stack stack)
{
	return capture_intern_stack(stacks->writer, &stacks->ids, stack);
}

/* By a hash of all its frames, so a known stack is one look-up, and not one for each frame. */
stack_id stacks_intern(struct stacks *stacks, const struct objects *objects,
		       const struct frame *frames, size_t depth)
{
	enum {
		LEVELS_READ_AHEAD = 6
	};
	vector_reserve(&stacks->hashes, depth);
	uint64_t *hashes = stacks->hashes.items, hash = 0;
	for (size_t i = depth; i-- > 0;) {
		hashes[i] = hash = hash_integer(
			hash + hash_integer(hash_integer(frames[i].object) + frames[i].address.v));
		if (i < LEVELS_READ_AHEAD)
			map_read_ahead(&stacks->ids.by_key, hash);
	}
	size_t unknown = 0;
	stack_id stack = 0;
	while (unknown < depth && !(stack = map_get(&stacks->ids.by_key, hashes[unknown])))
		unknown++;
	while (unknown-- > 0) {
		frame_id frame =
			stacks_intern_frame(stacks, objects_get(objects, frames[unknown].object),
					    frames[unknown].address);
		stack = capture_add_stack(stacks->writer, &stacks->ids, hashes[unknown],
					  (struct stack){stack, frame});
	}
	return stack;
}

void stacks_deinit(struct stacks *stacks)
{
	map_deinit(&stacks->ids.by_key);
	vector_free(&stacks->hashes);
}
