/* Reads all code once, for what leads into the first bytes of functions, and what would mind a
 * probe. */
#include "probes/module.h"
#include "unwind/cfi.h"

enum {
	OPCODE_LOAD = 0x8b,
	OPCODE_ADDRESS = 0x8d,
	LARGEST_TABLE = 1 << 18,
};

/* How the runtimes of C++ and Rust mark their exceptions. */
static const uint64_t exception_classes[] = {0x474e5543432b2b00, 0x434c4e47432b2b00,
					     0x4d4f5a0052555354, 0x54535552005a4f4d};

struct scan {
	struct probed_module *module;
	struct probed_function *function;
	struct frame_entry entry;
	struct unwind_rule rule;
	bool has_entry, has_rule, jumps_indirectly;
	VECTOR(uint64_t) tables; /* that it may jump by */
};

static struct probed_function *function_around(const struct scan *scan, uint64_t address)
{
	return image_range_has(scan->function->range, (struct image_addr){address})
		       ? scan->function
		       : vector_floor(&scan->module->functions, range.start.v, address);
}

static void note_branch(const struct scan *scan, struct branch branch)
{
	const struct probed_function *owner = function_around(scan, branch.target);
	if (owner && branch.target - owner->range.start.v < LARGEST_WINDOW + X86_LONGEST)
		vector_push(&scan->module->branches, branch);
}

static void follow_branch(const struct scan *scan, uint64_t source,
			  struct x86_instruction instruction)
{
	uint64_t target = source + instruction.size + instruction.immediate;
	struct probed_function *owner = function_around(scan, target);
	bool is_call = x86_is_call(instruction),
	     is_to_start = owner && owner->range.start.v == target;
	if (is_to_start && (is_call || owner != scan->function)) {
		*(is_call			    ? &owner->is_called
		  : x86_is_direct_jump(instruction) ? &owner->is_jumped_to
						    : &owner->is_branched_to) = true;
		return;
	}
	scan->function->jumps_into_another |=
		owner && owner != scan->function && !is_call && !owner->is_fragment &&
		image_range_has(owner->range, (struct image_addr){target});
	note_branch(scan, (struct branch){target, source, instruction.size,
					  is_call || owner != scan->function ? BRANCH_FIXED
					  : is_short_branch(instruction)     ? BRANCH_SHORT
									     : BRANCH_LONG});
}

static void follow_address(struct scan *scan, uint64_t address)
{
	struct probed_function *owner = function_around(scan, address);
	if (owner && owner->range.start.v == address)
		owner->is_called = true;
	else if (owner && image_range_has(owner->range, (struct image_addr){address}))
		note_branch(scan, (struct branch){address, .kind = BRANCH_FIXED});
	else if (address % sizeof(int32_t) == 0)
		vector_push(&scan->tables, address);
}

/* Returns whether the table may go on. */
static bool follow_entry(const struct scan *scan, struct image_addr target)
{
	const struct probed_function *owner = function_around(scan, target.v);
	if (owner != scan->function)
		return owner && owner->is_fragment && image_range_has(owner->range, target);
	/* Its own address is rather in a table of virtual functions. */
	if (target.v == owner->range.start.v || target.v > owner->range.end.v)
		return false;
	note_branch(scan, (struct branch){target.v, .kind = BRANCH_FIXED});
	return true;
}

/* A table has offsets from its own start, or else addresses. It ends where they lead elsewhere. */
static void follow_table(const struct scan *scan, uint64_t table)
{
	const struct elf_file *file = scan->module->table->file;
	bool has_offsets = true, has_addresses = true;
	uint8_t piece[256];
	for (struct image_addr at = {table};
	     (has_offsets || has_addresses) && at.v - table < LARGEST_TABLE;
	     at.v += sizeof(piece)) {
		size_t size = MIN(elf_bytes_from(file, at), sizeof(piece));
		if (!size || !elf_read(file, at, piece, size))
			return;
		for (struct cursor entries = cursor_over(bytes_of(piece, size));
		     has_offsets && cursor_left(&entries);)
			has_offsets = follow_entry(
				scan, (struct image_addr){table + (int32_t)take_u32(&entries)});
		for (struct cursor entries = cursor_over(bytes_of(piece, size));
		     has_addresses && cursor_left(&entries);)
			has_addresses = follow_entry(scan, (struct image_addr){take_u64(&entries)});
	}
}

/* Up to the next of these, the unwind rule stays the same. */
static bool may_change_rule(struct x86_instruction instruction)
{
	return x86_pushes(instruction) || x86_is_pop(instruction) ||
	       instruction.operand == X86_SP || instruction.reg == X86_SP ||
	       x86_is_direct_jump(instruction) || x86_is_indirect_jump(instruction) ||
	       x86_is_call(instruction) || !instruction.modrm_offset;
}

static bool touches_return_address(struct scan *scan, uint64_t address,
				   struct x86_instruction instruction)
{
	bool is_first = address == scan->function->range.start.v;
	if (is_first && x86_is_pop(instruction))
		return true;
	bool may_read = (instruction.is_wide && instruction.opcode == OPCODE_LOAD) ||
			x86_pushes(instruction);
	if (!may_read || !(instruction.base == X86_SP
				   ? instruction.displacement % 8 == 0
				   : instruction.base == X86_FP && instruction.displacement == 8))
		return false;
	const struct recovery *cfa = &scan->rule.cfa;
	scan->has_rule = scan->has_rule ||
			 (scan->has_entry &&
			  cfi_rule_at(&scan->entry, (struct image_addr){address}, &scan->rule));
	if (!scan->has_rule)
		return is_first && instruction.base == X86_SP && !instruction.displacement;
	/* A function that aligns its stack copies the address to just above its frame pointer. */
	if (cfa->kind != RECOVER_REGISTER_OFFSET)
		return instruction.base == X86_FP;
	return cfa->source == (instruction.base == X86_SP ? REG_SP : REG_FP) &&
	       instruction.displacement == cfa->offset - 8;
}

static void scan_instruction(struct scan *scan, uint64_t address,
			     struct x86_instruction instruction)
{
	struct probed_function *function = scan->function;
	if (is_direct_branch(instruction) || x86_is_direct_call(instruction))
		follow_branch(scan, address, instruction);
	else if (instruction.opcode == OPCODE_ADDRESS && instruction.is_relative)
		follow_address(scan, address + instruction.size + instruction.displacement);
	else if (instruction.has_index &&
		 (uint64_t)instruction.displacement > scan->module->code.start.v)
		vector_push(&scan->tables, instruction.displacement);
	scan->jumps_indirectly |= x86_is_indirect_jump(instruction) && !instruction.is_relative;
	function->uses_red_zone |= instruction.base == X86_SP && instruction.displacement < 0;
	array_each(class, exception_classes)
		scan->module->throws |= (uint64_t)instruction.immediate == *class;
	if (function->kind == PROBE_TIMED && touches_return_address(scan, address, instruction)) {
		function->kind = PROBE_COUNTED;
		function->caveat = "it reads its return address";
	}
}

static void scan_function(struct scan *scan)
{
	struct probed_function *function = scan->function;
	struct image_range range = function->range, code = scan->module->code;
	if (range.start.v < code.start.v || range.end.v > code.end.v) {
		function->refusal = "it lies outside the file's main code";
		return;
	}
	scan->has_entry = frame_table_find(&scan->module->table->frames, range.start, &scan->entry);
	scan->jumps_indirectly = scan->has_rule = false;
	scan->tables.count = 0;
	for (uint64_t address = range.start.v; address < range.end.v;) {
		struct x86_instruction instruction =
			module_decode(scan->module, address, range.end.v);
		if (!instruction.size) {
			function->refusal = function->is_landmark
						    ? NULL
						    : "it holds data, or an instruction that "
						      "attune does not know";
			return;
		}
		scan_instruction(scan, address, instruction);
		scan->has_rule &= !may_change_rule(instruction);
		address += instruction.size;
	}
	vector_each(table, &scan->tables)
		if (scan->jumps_indirectly)
			follow_table(scan, *table);
}

static int by_target(const void *left, const void *right)
{
	const struct branch *a = left, *b = right;
	return COMPARE(a->target, b->target);
}

void module_scan_code(struct probed_module *module)
{
	struct scan scan = {module};
	vector_each(function, &module->functions) {
		scan.function = function;
		scan_function(&scan);
	}
	vector_free(&scan.tables);
	vector_sort(&module->branches, by_target);
	vector_each(function, &module->functions) {
		/* Without a name, the cold part of a function that has no frame looks like a
		 * function. */
		function->is_fragment |=
			!function->name && !function->is_called &&
			(function->is_branched_to || function->jumps_into_another ||
			 (function->is_jumped_to && function->uses_red_zone));
		if (function->is_landmark && !function->caveat)
			function->caveat =
				"attune watches it for what it does to the stack or the code";
	}
}
