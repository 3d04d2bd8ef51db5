#include "collector/stacks.h"

void stacks_announce_object(struct stacks *stacks, struct mapped_object *object)
{
	object->record.id = ++stacks->objects_announced;
	capture_write_object(stacks->writer, &object->record,
			     object->record.kind == OBJECT_UNREADABLE ? -1 : object->fd);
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

static bool is_same_frame(struct frame a, struct frame b)
{
	return a.object == b.object && a.address.v == b.address.v;
}

stack_id stacks_intern(struct stacks *stacks, const struct objects *objects,
		       struct recent_stack *recent, const struct frame *frames, size_t depth)
{
	size_t shared = 0;
	while (shared < MIN(depth, recent->count) &&
	       is_same_frame(recent->items[shared].frame, frames[depth - 1 - shared]))
		shared++;
	recent->count = shared;
	stack_id stack = shared ? vector_last(recent)->stack : 0;
	for (size_t i = depth - shared; i-- > 0;) {
		frame_id frame = stacks_intern_frame(stacks, objects_get(objects, frames[i].object),
						     frames[i].address);
		stack = stacks_intern_call(stacks, (struct stack){stack, frame});
		vector_push(recent, (struct recent_level){frames[i], stack});
	}
	return stack;
}

void stacks_deinit(struct stacks *stacks)
{
	map_deinit(&stacks->ids.by_link);
}
