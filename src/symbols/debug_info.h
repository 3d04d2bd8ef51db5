/* From an address to its function, the functions inlined there, and their lines, through libdw. */
#pragma once

#include "binary/elf_file.h"
#include "symbols/dwarf_names.h"

struct dwarf_span {
	struct image_range range;
	union {
		size_t unit; /* an index */
		Dwarf_Die function;
	};
};

typedef VECTOR(struct dwarf_span) dwarf_span_list;

/* A zeroed one knows nothing. A unit is read when an address first falls in it. */
struct debug_info {
	Dwarf *dwarf, *supplement;
	VECTOR(struct dwarf_unit) units;
	dwarf_span_list unit_spans;
	struct dwarf_names names;
	const char *problem; /* something that was found missing or damaged on the way */
};

typedef VECTOR(struct location) location_list;

/* Borrows the files; `supplement` may be closed. Returns false if there is nothing to use. */
bool debug_info_open(struct debug_info *info, const struct elf_file *file,
		     const struct elf_file *supplement);
void debug_info_deinit(struct debug_info *info);

/* Appends at least one location, outermost first. What DWARF does not say of it is NULL or 0. */
void debug_info_locate(struct debug_info *info, struct image_addr address,
		       location_list *locations);
/* The innermost file and line alone; NULL and 0 if there are none. */
const char *debug_info_line(struct debug_info *info, struct image_addr address, uint32_t *line);
