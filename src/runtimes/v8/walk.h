/*
 * Walks the frames of V8's code. All that have a frame keep the frame pointer, and a slot there
 * tells a function's frame from a stub's. What has no frame is told by its not matching the one at
 * the frame pointer.
 */
#pragma once

#include "runtimes/v8/isolate.h"

enum v8_stub {
	STUB_PATTERN,
	STUB_UNKNOWN,
	STUB_COUNT
};

struct v8_walker {
	struct v8_heap *heap;
	/* By an address in the built-ins. */
	struct map return_slots;    /* the offset from sp + 2, or 1 if it has a frame */
	struct map builtin_returns; /* 2 if a call ends there, else 1 */
	object_id stubs[STUB_COUNT];
};

bool v8_walk(struct v8_walker *walker, struct isolate *isolate, const struct code_map *code,
	     const struct snapshot *snapshot, struct frame_state *state, bool is_exact,
	     struct walk *walk);
void v8_walker_deinit(struct v8_walker *walker);
