/* Gives frames and stacks their ids, and tells the host of each when it is first used. */
#pragma once

#include "capture/writer.h"
#include "collector/objects.h"

struct stacks {
	struct capture_writer *writer;
	struct stack_ids ids;
	object_id objects_announced;
	frame_id frames_announced;
	VECTOR(uint64_t) hashes; /* of a stack, and of each of its callers */
};

void stacks_announce_object(struct stacks *stacks, struct mapped_object *object);
/* After its last frame, so that the host can free what it holds for it. */
void stacks_retire_object(struct stacks *stacks, const struct mapped_object *object);
/* One that is new. `lines` are as in its record. */
frame_id stacks_announce_frame(struct stacks *stacks, struct mapped_object *object,
			       struct image_addr address, struct bytes lines);
frame_id stacks_intern_frame(struct stacks *stacks, struct mapped_object *object,
			     struct image_addr address);
stack_id stacks_intern_call(struct stacks *stacks, struct stack stack);
/* `frames` runs from the leaf to the root, and holds the local ids of objects. */
stack_id stacks_intern(struct stacks *stacks, const struct objects *objects,
		       const struct frame *frames, size_t depth);
void stacks_deinit(struct stacks *stacks);
