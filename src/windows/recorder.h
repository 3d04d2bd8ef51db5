/* Gives objects, frames and stacks their ids, and tells the host of each. */
#pragma once

#include <pthread.h>

#include "base/map.h"
#include "collector/journal.h"
#include "runtimes/runtime.h"

/* Zeroed but for its journal's writer and its lock, it is ready. */
struct recorder {
	struct journal journal;
	process_id processes;
	thread_id threads;
	frame_id frames;
	VECTOR(struct map) frame_by_address; /* for each object, less 1 */
	struct stack_ids stack_ids;
	struct map image_by_path, subject_by_name;
	struct interner names;
	stack_id truncations[WALK_END_COUNT];
	struct arena arena;

	/* For the thread that serves files. */
	pthread_mutex_t lock;
	struct map path_by_object;
};

void recorder_write(struct recorder *recorder, struct record record);
object_id recorder_add_object(struct recorder *recorder, struct code_object object);
/* The outermost place comes first. Code that the host names has none. */
frame_id recorder_add_frame(struct recorder *recorder, struct frame frame,
			    const struct method_line *places, size_t depth);
frame_id recorder_intern_frame(struct recorder *recorder, struct frame frame);
stack_id recorder_intern_call(struct recorder *recorder, struct stack stack);
/* What a stack that ends so starts with: 0 at a root. */
stack_id recorder_truncation(struct recorder *recorder, enum walk_end end);
subject_id recorder_intern_subject(struct recorder *recorder, struct subject subject);
/* From any thread. -1 if the object has no file. */
int recorder_open_file(struct recorder *recorder, object_id object);
