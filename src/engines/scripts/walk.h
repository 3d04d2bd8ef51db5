/*
 * A walk over the script frames of one thread, in steps that each take a bounded time. The BPF
 * programs and the tracer both compile it, each with its own way to read and to hand on.
 */
#pragma once

#include "base/inline.h"
#include "model/script_recipe.h"

enum {
	MOST_SCRIPT_FRAMES = 4096,
	MOST_SCRIPT_STEPS = 3 * MOST_SCRIPT_FRAMES,
	/* These take as long as copying so many bytes of stack. */
	COST_OF_STEP = 128,
	COST_OF_FRAME = 384,
};

struct script_walk {
	struct script_recipe recipe;
	uint64_t thread_pointer; /* or an address in the page from there on */
	uint64_t stack_start, stack_end, frame_pointer;
	uint32_t steps, depth, ending;

	uint64_t interpreter, thread, cframe, frame;
	uint64_t last_code, last_identity;
	uint64_t words_searched;
	uint64_t room_for_header[2]; /* of whatever carries the description */
	struct code_description description;
};

static ALWAYS_INLINE bool script_read(struct script_walk *walk, uint64_t address, void *out,
				      uint64_t size);
static ALWAYS_INLINE void script_add_frame(struct script_walk *walk, struct script_frame frame);
static ALWAYS_INLINE bool script_is_described(struct script_walk *walk, uint64_t identity);
/* Hands on the walk's `description`. */
static ALWAYS_INLINE void script_add_description(struct script_walk *walk);

/* 0 if it cannot be read. */
static ALWAYS_INLINE uint64_t script_number(struct script_walk *walk, uint64_t address,
					    uint64_t size)
{
	uint64_t number = 0;
	return script_read(walk, address, &number, size) ? number : 0;
}

static ALWAYS_INLINE uint64_t script_word(struct script_walk *walk, uint64_t address)
{
	return script_number(walk, address, sizeof(uint64_t));
}
