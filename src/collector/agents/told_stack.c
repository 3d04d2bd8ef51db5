#include "collector/agents/told_stack.h"

static frame_id frame_of(const struct guest_house *house, uint64_t word)
{
	struct unwinder *unwinder = &house->recorder->unwinder;
	if (word && word <= unwinder->stacks.frames_announced)
		return word;
	struct mapped_object *object = house_object(house, word >> FRAME_ADDRESS_BITS);
	return stacks_intern_frame(&unwinder->stacks, object ?: objects_unknown(&unwinder->objects),
				   (struct image_addr){frame_word(0, word)});
}

stack_id told_stack_take(struct told_stack *told, const struct guest *guest,
			 struct agent_stack stack, struct cursor *frames)
{
	struct unwinder *unwinder = &guest->house->recorder->unwinder;
	told->levels.count = MIN(told->levels.count, (size_t)stack.shared_frames);
	if (!told->levels.count)
		told->root = stack.walk_end && stack.walk_end < WALK_END_COUNT
				     ? unwinder_unseen_stack(unwinder, stack.walk_end)
				     : 0;
	stack_id id = told->levels.count ? *vector_last(&told->levels) : told->root;
	while (cursor_left(frames)) {
		frame_id frame = frame_of(guest->house, take_u64(frames));
		id = stacks_intern_call(&unwinder->stacks, (struct stack){id, frame});
		vector_push(&told->levels, id);
	}
	return id;
}
