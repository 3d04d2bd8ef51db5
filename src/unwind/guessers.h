/* The parts of guess.h that differ by instruction set. */
#pragma once

#include "unwind/guess.h"
#include "unwind/table.h"

struct guesser {
	bool (*guess)(struct unwind_table *table, struct image_addr address, bool is_exact,
		      struct unwind_rule *rule);
	bool (*confirm)(struct code_place caller, struct code_place callee,
			enum rule_origin origin);
	const struct unwind_rule *blind_rule;
};

extern const struct guesser x86_guesser, arm64_guesser;
