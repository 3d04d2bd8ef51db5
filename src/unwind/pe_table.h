/* The unwind rules of the precompiled code in one assembly, each worked out once. */
#pragma once

#include "binary/pe_file.h"
#include "unwind/win64.h"

struct pe_table {
	struct pe_file file;
	bool is_loaded;
	struct {
		const struct win64_function *items;
		size_t count;
	} functions;
	struct map rule_by_address;
	struct interner rules;
};

/* As unwind_table_rule. */
const struct unwind_rule *pe_table_rule(struct pe_table *table, struct image_addr address,
					bool is_exact);
void pe_table_deinit(struct pe_table *table);
