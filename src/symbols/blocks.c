#include "symbols/blocks.h"

#include "base/memory.h"

void blocks_of_range(const struct code_range *range, instruction_list *instructions)
{
	AUTO_FREE bool *starts_block = must_calloc(range->code.size + 1, sizeof(bool));
	starts_block[0] = true;
	instructions->count = 0;
	for (size_t offset = 0; offset < range->code.size;) {
		struct instruction decoded = instruction_at(range, offset);
		vector_push(instructions, (struct listed_instruction){offset, .decoded = decoded});
		offset += decoded.size;
		starts_block[offset] |= decoded.flow == FLOW_JUMP || decoded.flow == FLOW_STOP;
		uint64_t landing = decoded.target.v - range->start.v;
		if (decoded.flow == FLOW_JUMP && decoded.target_kind == TARGET_ADDRESS &&
		    landing < range->code.size)
			starts_block[landing] = true;
	}
	uint32_t block = 0;
	vector_each(instruction, instructions) {
		block += starts_block[instruction->offset];
		instruction->block = block;
	}
}

const struct listed_instruction *instruction_holding(const struct code_range *range,
						     const instruction_list *instructions,
						     struct image_addr address)
{
	uint64_t offset = address.v - range->start.v;
	return offset < range->code.size ? vector_floor(instructions, offset, offset) : NULL;
}
