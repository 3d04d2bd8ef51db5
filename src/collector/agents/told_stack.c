#include "collector/agents/told_stack.h"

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
		uint64_t word = take_u64(frames);
		struct mapped_object *object =
			house_object(guest->house, word >> FRAME_ADDRESS_BITS)
				?: objects_unknown(&unwinder->objects);
		frame_id frame = stacks_intern_frame(&unwinder->stacks, object,
						     (struct image_addr){frame_word(0, word)});
		id = stacks_intern_call(&unwinder->stacks, (struct stack){id, frame});
		vector_push(&told->levels, id);
	}
	return id;
}
