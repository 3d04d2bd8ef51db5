/* Instructions that only a collector can read, with their lines. */
#pragma once

#include "base/buffer.h"
#include "model/records.h"

struct listed_line {
	uint32_t offset;
	struct method_line place;
};

struct listed_call {
	uint32_t offset;
	const char *target;
};

/* The instructions of one compilation or function. */
struct code_listing {
	struct image_addr start;
	struct buffer code;
	VECTOR(struct listed_line) lines;
	VECTOR(struct listed_call) calls;
};

static inline void code_listing_deinit(struct code_listing *listing)
{
	buffer_deinit(&listing->code);
	vector_free(&listing->lines);
	vector_free(&listing->calls);
}
