/* The unwind rules of one ELF file, each worked out when it is asked for. */
#pragma once

#include "base/interner.h"
#include "binary/frame_table.h"
#include "binary/go_table.h"
#include "binary/symbol_table.h"
#include "unwind/rule.h"

struct unwind_table {
	struct elf_file *file; /* borrowed */
	struct frame_table frames;
	struct go_table go;
	struct map rule_by_address;
	struct interner rules;

	/* Only for code without call frame information, and loaded when the first is met. */
	bool has_landmarks;
	struct symbol_table functions;
	struct image_range stubs[PLT_SECTION_COUNT];
	struct image_addr init, fini;
	struct map call_by_address; /* what the guesser has found before a return address */
};

void unwind_table_init(struct unwind_table *table, struct elf_file *file);
void unwind_table_deinit(struct unwind_table *table);
/* NULL if the caller cannot be found from here. The rule lives as long as the table. */
const struct unwind_rule *unwind_table_rule(struct unwind_table *table, struct image_addr address,
					    bool is_exact);
