/* The unwind information of Windows on x86-64, which .NET's code has on every system. */
#pragma once

#include "base/interner.h"
#include "unwind/rule.h"

enum {
	WIN64_LARGEST_INFO = 4 + 2 * UINT8_MAX,
	/* How much code is looked at, before and after the pc. */
	CODE_BEFORE = 8,
	CODE_AFTER = 32,
};

/* As a RUNTIME_FUNCTION has it. */
struct win64_function {
	uint32_t start, end, info;
};

struct code_view {
	struct bytes code;
	size_t pc; /* an offset in it; with `is_exact` unset, that of a return address */
	bool is_exact;
};

/* How many of the bytes are unwind information; 0 if they do not start with any. */
size_t win64_info_size(struct bytes info);
/*
 * At `offset` in a function of `size` bytes. The rule lives in `rules`. It is NULL if the
 * information is damaged, or a return address follows no call.
 */
const struct unwind_rule *win64_rule(struct interner *rules, struct bytes info, uint32_t offset,
				     uint32_t size, struct code_view view);
