/*
 * Chooses the code that a result keeps. All the functions that a large program is sampled in would
 * outweigh its samples many times over, so a function is kept whole only once it has earned an
 * allowance of its size. Until then, the basic blocks that were sampled are.
 */
#pragma once

#include "base/map.h"
#include "binary/elf_file.h"

enum {
	FREE_ALLOWANCE = 256, /* what a function has before its first sample */
	LARGEST_KEPT_FUNCTION = 4 << 20,
};

/* A zeroed picker has picked nothing. */
struct code_picker {
	struct arena arena;
	struct map function_by_start;
};

/* Adds `allowance` bytes to the function's. Gives an empty range if `address` is kept already. */
struct image_range code_picker_pick(struct code_picker *picker, const struct elf_file *binary,
				    struct image_range bounds, struct image_addr address,
				    uint64_t allowance);
void code_picker_deinit(struct code_picker *picker);
