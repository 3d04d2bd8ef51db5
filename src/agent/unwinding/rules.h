/* The unwind rules of the target's own code, each worked out once, for all threads. */
#pragma once

#include "agent/thread.h"
#include "unwind/rule.h"

struct known_site {
	struct known_site *next;
	uint64_t key;
	const struct known_module *module;
	uint64_t frame;	  /* as a frame word */
	bool is_replaced; /* by another generated method */

	/* A plain rule finds its frame by sp or fp, and loads the caller's pc and fp or leaves fp.
	 */
	bool is_plain, uses_fp, loads_fp;
	int32_t pc_offset, fp_offset;
	/* The second has only pc and fp, if the first is plain. Both are NULL if there is none. */
	const struct unwind_rule *rule, *brief_rule;
};

/* Goes up whenever some are no longer right. */
OURS uint32_t rules_generation;

/* NULL where there is no code. */
const struct known_site *rules_find(uintptr_t pc, bool is_exact);
/* As a code map's confirm_call. */
bool rules_confirm_call(uint64_t caller, uint64_t callee, enum rule_origin origin);
void rules_forget_unloaded(void);
/* The same, for an agent that does not see dlclose. It costs little if none was unloaded. */
void rules_check_for_unloading(void);
/* Once the collector has. NULL in an agent that walks no stacks. */
__attribute__((weak, visibility("hidden"))) void rules_hear_of_method(uintptr_t start, size_t size);
