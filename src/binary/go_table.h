/*
 * The table that Go's runtime keeps of its own functions, which stripping leaves in: names, lines,
 * inlining and frame sizes. It reads the formats of Go 1.18 and later.
 */
#pragma once

#include "base/cursor.h"
#include "binary/elf_file.h"

/* A zeroed table is empty. It borrows from its file. */
struct go_table {
	const struct elf_file *file;
	bool has_start_lines; /* Go 1.20 */
	struct bytes names, unit_files, files, programs, functions;
	uint64_t function_count;
	uint64_t text, function_data;
};

enum go_function_flag {
	GO_IS_ROOT = 1,
	GO_SWITCHES_STACKS = 2,
};

struct go_function {
	struct image_range range;
	const char *name;
	uint32_t line; /* 0 if the table does not say */
	uint8_t flags;
	/* Offsets in the table. */
	uint32_t frame_sizes, file_numbers, lines, inlinings, first_file;
	uint64_t inlined_calls; /* an address, or 0 */
};

struct go_place {
	const char *function, *file;
	uint32_t line, function_line;
};

typedef VECTOR(struct go_place) go_place_list;

/* Returns whether the file has one. */
bool go_table_load(struct go_table *table, struct elf_file *file);
bool go_table_find(const struct go_table *table, struct image_addr address,
		   struct go_function *function);
/* How far the stack pointer is below the return address. */
bool go_frame_size(const struct go_table *table, const struct go_function *function,
		   struct image_addr address, uint32_t *size);
/* Adds at least one place, innermost first. */
void go_locate(const struct go_table *table, const struct go_function *function,
	       struct image_addr address, go_place_list *places);
