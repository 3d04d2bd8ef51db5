/*
 * The header that the runtime keeps for each JIT compilation, and points to from the word before
 * its code. Its layout is private, so one counts only if all its parts agree.
 */
#pragma once

#include "base/arena.h"
#include "runtimes/remote.h"

/* The body of a method, or one of its funclets. */
struct code_part {
	uint32_t start, end; /* offsets in the code */
	struct bytes unwind_info;
};

struct code_header {
	uint64_t address, start, size;
	uint64_t method; /* the address of its MethodDesc */
	struct {
		struct code_part *items;
		size_t count;
	} parts;
};

/* Of the code that starts at `start`. Its parts go in `arena`. */
bool code_header_read(struct remote *memory, uint64_t start, struct arena *arena,
		      struct code_header *header);
/* The start of the compilation that holds `address`, searched for down to `floor`; or 0. */
uint64_t code_header_find(struct remote *memory, uint64_t address, uint64_t floor);
