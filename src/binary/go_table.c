#include "binary/go_table.h"

#include "base/memory.h"

#define MAGIC_1_18 0xfffffff0U
#define MAGIC_1_20 0xfffffff1U

/* The words of runtime.moduledata. Its first seven fields repeat the table's header. */
enum {
	MODULE_HEADER = 0,
	MODULE_FUNCTIONS = 13,
	MODULE_FUNCTIONS_SIZE = 14,
	MODULE_TEXT = 22,
	MODULE_FUNCTION_DATA_1_18 = 38,
	MODULE_FUNCTION_DATA_1_20 = 40,
	MODULE_WORDS = 41,
};

enum {
	HEADER_WORDS = 8,
	LARGEST_DATA = 256 << 20,
	LARGEST_TABLE = 1 << 30,
	INLINING_PROGRAM = 2,
	INLINED_CALLS_DATA = 3,
	DEEPEST_INLINING = 256,
	LONGEST_PROGRAM = 1 << 20,
};

static bool try_module(struct go_table *table, struct elf_file *file, struct bytes record)
{
	size_t word = elf_word_size(file);
	uint64_t module[MODULE_WORDS];
	struct cursor cursor = cursor_over(record);
	array_each(field, module)
		*field = take_unsigned(&cursor, word);
	struct image_addr start = {module[MODULE_HEADER]};
	uint64_t size = module[MODULE_FUNCTIONS] + module[MODULE_FUNCTIONS_SIZE] - start.v;
	uint32_t magic;
	if (cursor.failed || size > LARGEST_TABLE ||
	    !elf_read(file, start, &magic, sizeof(magic)) ||
	    (magic != MAGIC_1_18 && magic != MAGIC_1_20))
		return false;

	struct bytes whole = elf_load(file, start, size);
	struct cursor header = cursor_at(whole, 8);
	*table = (struct go_table){
		.file = file,
		.has_start_lines = magic == MAGIC_1_20,
		.function_count = take_unsigned(&header, word),
		.text = module[MODULE_TEXT],
		.function_data = module[magic == MAGIC_1_20 ? MODULE_FUNCTION_DATA_1_20
							    : MODULE_FUNCTION_DATA_1_18],
	};
	take_bytes(&header, 2 * word);
	array_each(part, ((struct bytes *[]){&table->names, &table->unit_files, &table->files,
					     &table->programs, &table->functions}))
		**part = bytes_after(whole, take_unsigned(&header, word));
	if (table->function_count >= table->functions.size / 8)
		table->function_count = 0;
	return true;
}

/* In a position-independent file, some linkers leave a pointer's value to its relocation alone. */
static void relocate(const struct elf_file *file, const GElf_Phdr *segment, uint8_t *data)
{
	struct cursor entries =
		cursor_over(elf_section_bytes(elf_section_named(file, ".rela.dyn")));
	while (cursor_left(&entries)) {
		uint64_t offset = take_u64(&entries) - segment->p_vaddr;
		uint64_t type = take_u64(&entries), value = take_u64(&entries);
		if ((type == R_X86_64_RELATIVE || type == R_AARCH64_RELATIVE) &&
		    offset < segment->p_filesz && segment->p_filesz - offset >= sizeof(value))
			memcpy(data + offset, &value, sizeof(value));
	}
}

/* The module's record has no symbol in a stripped file. It starts with two telling pointers. */
static bool search_segment(struct go_table *table, struct elf_file *file, const GElf_Phdr *segment)
{
	size_t word = elf_word_size(file), size = segment->p_filesz;
	AUTO_FREE uint8_t *data = must_calloc(size + 1, 1);
	if (!elf_read(file, (struct image_addr){segment->p_vaddr}, data, size))
		return false;
	relocate(file, segment, data);
	for (size_t at = -segment->p_vaddr % word; at < size; at += word) {
		struct cursor cursor = cursor_at(bytes_of(data, size), at);
		uint64_t header = take_unsigned(&cursor, word);
		/* The names follow the header, after some padding. */
		uint64_t distance =
			take_unsigned(&cursor, word) - header - (8 + HEADER_WORDS * word);
		if (header && distance < 64 &&
		    try_module(table, file, bytes_of(data + at, size - at)))
			return true;
	}
	return false;
}

bool go_table_load(struct go_table *table, struct elf_file *file)
{
	*table = (struct go_table){0};
	if (!elf_section_named(file, ".go.buildinfo").handle)
		return false;
	uint64_t searched = 0;
	vector_each(segment, &file->segments)
		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_W) &&
		    segment->p_filesz <= LARGEST_DATA &&
		    (searched += segment->p_filesz) <= LARGEST_DATA &&
		    search_segment(table, file, segment))
			break;
	return table->function_count > 0;
}

static uint32_t u32_at(struct bytes bytes, uint64_t offset)
{
	struct cursor cursor = cursor_at(bytes, offset);
	return take_u32(&cursor);
}

static const char *text_at(struct bytes bytes, uint64_t offset)
{
	struct cursor cursor = cursor_at(bytes, offset);
	const char *text = take_cstr(&cursor);
	return *text ? text : NULL;
}

/* A program is pairs of a zigzag change of the value and a length of code. Gives -1 past its end.
 */
static int32_t run_program(const struct go_table *table, const struct go_function *function,
			   uint32_t program, struct image_addr address)
{
	struct cursor cursor = cursor_at(table->programs, program);
	uint32_t value = UINT32_MAX;
	uint64_t end = function->range.start.v;
	for (size_t step = 0; program && step < LONGEST_PROGRAM; step++) {
		uint32_t change = take_uleb(&cursor);
		if (!change && step)
			break;
		value += -(change & 1) ^ (change >> 1);
		end += take_uleb(&cursor) * (elf_isa(table->file) == ISA_ARM64 ? 4 : 1);
		if (address.v < end)
			return (int32_t)value;
	}
	return -1;
}

static void read_function(const struct go_table *table, struct cursor *record,
			  struct go_function *function)
{
	take_u32(record); /* the entry, again */
	function->name = text_at(table->names, take_u32(record));
	take_u64(record); /* of arguments and deferred calls */
	function->frame_sizes = take_u32(record);
	function->file_numbers = take_u32(record);
	function->lines = take_u32(record);
	uint32_t program_count = take_u32(record);
	function->first_file = take_u32(record);
	function->line = table->has_start_lines ? take_u32(record) : 0;
	function->flags = take_u16(record) >> 8;
	uint32_t data_count = take_u16(record) >> 8;
	struct bytes programs = take_bytes(record, program_count * sizeof(uint32_t));
	struct bytes data = take_bytes(record, data_count * sizeof(uint32_t));
	function->inlinings = u32_at(programs, INLINING_PROGRAM * sizeof(uint32_t));
	uint32_t calls = u32_at(data, INLINED_CALLS_DATA * sizeof(uint32_t));
	if (data_count > INLINED_CALLS_DATA && calls != UINT32_MAX)
		function->inlined_calls = table->function_data + calls;
}

bool go_table_find(const struct go_table *table, struct image_addr address,
		   struct go_function *function)
{
	/* The index is pairs of an entry and a record's offset, and one more entry for the end. */
	uint64_t offset = address.v - table->text, low = 0, high = table->function_count;
	if (!high || offset < u32_at(table->functions, 0) ||
	    offset >= u32_at(table->functions, 8 * high))
		return false;
	while (high - low > 1) {
		uint64_t middle = (low + high) / 2;
		*(u32_at(table->functions, 8 * middle) <= offset ? &low : &high) = middle;
	}
	*function = (struct go_function){{{table->text + u32_at(table->functions, 8 * low)},
					  {table->text + u32_at(table->functions, 8 * high)}}};
	struct cursor record = cursor_at(table->functions, u32_at(table->functions, 8 * low + 4));
	read_function(table, &record, function);
	/* The index has no gaps, though C code may lie between two functions. */
	return !record.failed && function->name &&
	       run_program(table, function, function->frame_sizes, address) >= 0;
}

bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   struct image_addr address, uint32_t *size)
{
	int32_t value = run_program(table, function, function->frame_sizes, address);
	*size = value;
	return value >= 0;
}

static struct go_place place_at(const struct go_table *table, const struct go_function *function,
				struct image_addr address)
{
	int32_t file = run_program(table, function, function->file_numbers, address);
	int32_t line = run_program(table, function, function->lines, address);
	uint64_t slot = ((uint64_t)function->first_file + (uint32_t)file) * sizeof(uint32_t);
	const char *path = file < 0 || slot >= table->unit_files.size
				   ? NULL
				   : text_at(table->files, u32_at(table->unit_files, slot));
	return (struct go_place){function->name, path, path && line > 0 ? line : 0, function->line};
}

void go_locate(const struct go_table *table, const struct go_function *function,
	       struct image_addr address, go_place_list *places)
{
	size_t call_size = table->has_start_lines ? 16 : 20;
	for (size_t depth = 0;; depth++) {
		struct go_place *place = vector_push(places, place_at(table, function, address));
		int32_t index = run_program(table, function, function->inlinings, address);
		uint32_t call[5];
		if (index < 0 || !function->inlined_calls || depth == DEEPEST_INLINING ||
		    !elf_read(table->file,
			      (struct image_addr){function->inlined_calls + index * call_size},
			      call, call_size))
			return;
		/* The name, and the offset of an instruction that has the line of the call. */
		const uint32_t *fields = call + (table->has_start_lines ? 1 : 3);
		struct image_addr caller = {function->range.start.v + fields[1]};
		const char *name = text_at(table->names, fields[0]);
		if (!name || !image_range_has(function->range, caller))
			return;
		place->function = name;
		place->function_line = table->has_start_lines ? fields[2] : 0;
		address = caller;
	}
}
