/* Runs call frame instructions (DWARF 5, 6.4.2). */
#pragma once

#include "binary/frame_table.h"
#include "unwind/rule.h"

/* Returns false if the instructions are malformed. Expressions point into the entry's section. */
bool cfi_rule_at(const struct frame_entry *entry, struct image_addr address,
		 struct unwind_rule *rule);
