/* Finds the loops of a function in its instructions. */
#pragma once

#include "symbols/blocks.h"

struct loop {
	uint32_t outer;	       /* an index + 1, or 0 */
	uint32_t start, latch; /* offsets: where it is entered, and the jump that decides its end */
};

struct loop_map {
	instruction_list instructions;
	VECTOR(struct loop) loops;
	VECTOR(uint32_t) loop_by_block; /* the innermost; an index + 1, or 0 */
};

/* `range` is a whole function. */
void loop_map_init(struct loop_map *map, const struct code_range *range);
void loop_map_deinit(struct loop_map *map);
