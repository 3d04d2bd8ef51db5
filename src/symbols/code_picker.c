#include "symbols/code_picker.h"

#include "symbols/blocks.h"

struct block {
	uint32_t offset;
	bool is_picked;
};

struct function {
	uint64_t size, allowance;
	bool is_picked;
	struct {
		struct block *items; /* one more marks the end */
		size_t count;
	} blocks;
};

static void find_blocks(struct code_picker *picker, const struct elf_file *binary,
			struct image_addr start, struct function *function)
{
	AUTO_FREE void *code = must_calloc(function->size, 1);
	AUTO_VECTOR instruction_list instructions = {0};
	if (!elf_read(binary, start, code, function->size))
		return;
	blocks_of_range(&(struct code_range){.start = start,
					     .code = bytes_of(code, function->size),
					     .isa = elf_isa(binary)},
			&instructions);
	function->blocks.items =
		ARENA_NEW(&picker->arena, struct block, vector_last(&instructions)->block + 1);
	vector_each(instruction, &instructions)
		if (instruction->block > function->blocks.count)
			function->blocks.items[function->blocks.count++].offset =
				instruction->offset;
	function->blocks.items[function->blocks.count].offset = function->size;
}

struct image_range code_picker_pick(struct code_picker *picker, const struct elf_file *binary,
				    struct image_range bounds, struct image_addr address,
				    uint64_t allowance)
{
	struct function *function = map_get_pointer(&picker->function_by_start, bounds.start.v);
	if (!function) {
		function = ARENA_NEW(&picker->arena, struct function, 1);
		*function = (struct function){bounds.end.v - bounds.start.v, FREE_ALLOWANCE};
		map_put_pointer(&picker->function_by_start, bounds.start.v, function);
	}
	function->allowance += MIN(allowance, (uint64_t)LARGEST_KEPT_FUNCTION);
	if (function->is_picked || function->size > LARGEST_KEPT_FUNCTION)
		return (struct image_range){0};
	function->is_picked = function->allowance >= function->size;
	if (function->is_picked)
		return (struct image_range){bounds.start, {bounds.start.v + function->size}};

	if (!function->blocks.count)
		find_blocks(picker, binary, bounds.start, function);
	struct block *block = vector_floor(&function->blocks, offset, address.v - bounds.start.v);
	if (!block || block->is_picked)
		return (struct image_range){0};
	block->is_picked = true;
	return (struct image_range){{bounds.start.v + block[0].offset},
				    {bounds.start.v + block[1].offset}};
}

void code_picker_deinit(struct code_picker *picker)
{
	map_deinit(&picker->function_by_start);
	arena_deinit(&picker->arena);
}
