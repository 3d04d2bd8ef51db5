/* Rules for Go functions, from Go's own table. */
#pragma once

#include "binary/go_table.h"
#include "unwind/rule.h"

void go_rule_at(const struct go_table *table, const struct go_function *function,
		struct image_addr address, bool is_exact, struct unwind_rule *rule);
