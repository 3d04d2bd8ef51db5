/* Names the global variable, and its member, that a lock's address lies in. */
#pragma once

#include "binary/symbol_table.h"
#include "symbols/debug_info.h"

/* Zeroed but for what it borrows, it is ready. Each table is read when it is first needed. */
struct variables {
	const struct elf_file *binary, *debug_file; /* either may be closed */
	Dwarf *dwarf;				    /* may be NULL */
	bool has_symbols, has_entries;
	struct symbol_table symbols;
	VECTOR(Dwarf_Die) entries;
	struct map entry_by_address;
};

bool is_in_data(const struct variables *variables, struct image_addr address);
/* Its `symbol` tells variables of one name apart, and is NULL if the variable is not known. */
struct function_description variables_describe(struct variables *variables,
					       struct image_addr address, struct arena *arena);
void variables_deinit(struct variables *variables);
