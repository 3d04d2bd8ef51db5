/*
 * The last resort, for code that has no call frame information: rules read off the
 * instructions, and the checks that keep a wrong one from inventing or skipping a caller.
 */
#pragma once

#include "unwind/rule.h"

struct elf_file;
struct unwind_table;

bool guess_rule(struct unwind_table *table, struct image_addr address, bool is_exact,
		struct unwind_rule *rule);
/* For code of which nothing at all is known. */
const struct unwind_rule *guess_rule_blindly(enum instruction_set isa);

struct code_place {
	struct unwind_table *table; /* NULL for code in no file */
	struct image_addr address;
};

/* Whether the call that ends at `caller` fits a step made from `callee` by a rule of this origin.
 */
bool guess_is_confirmed(struct code_place caller, struct code_place callee,
			enum rule_origin origin);

/* The tables that some kernels give their trampoline would skip the code that was interrupted. */
bool guess_arm64_signal_rule(const struct elf_file *file, struct image_addr address, bool is_exact,
			     struct unwind_rule *rule);
