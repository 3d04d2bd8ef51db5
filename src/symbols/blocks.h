/* Cuts a piece of code into instructions and basic blocks. */
#pragma once

#include "base/vector.h"
#include "model/names.h"
#include "symbols/disassemble.h"

struct listed_instruction {
	uint32_t offset;
	uint32_t block; /* from 1 */
	struct instruction decoded;
};

typedef VECTOR(struct listed_instruction) instruction_list;

/* A block starts where a jump lands, and after a jump or a return. A call does not end one. */
void blocks_of_range(const struct code_range *range, instruction_list *instructions);
/* The instruction that holds `address`; NULL if it is outside the range. */
const struct listed_instruction *instruction_holding(const struct code_range *range,
						     const instruction_list *instructions,
						     struct image_addr address);
