#include "unwind/go_rule.h"

#include "base/text.h"

static bool is_one_of(const struct go_function *function, const char *const *names)
{
	while (*names && !text_equal(*names, function->name))
		names++;
	return *names != NULL;
}

#define IS_NAMED(function, ...) is_one_of(function, (const char *const[]){__VA_ARGS__, NULL})

void go_rule_at(const struct go_table *table, const struct go_function *function,
		struct image_addr address, bool is_exact, struct unwind_rule *rule)
{
	int64_t word = (int64_t)elf_word_size(table->file);
	uint32_t frame_size = 0;
	go_frame_size(table, function, address, &frame_size);
	*rule = (struct unwind_rule){
		.cfa = {.kind = RECOVER_REGISTER_OFFSET,
			.source = REG_SP,
			.offset = frame_size + word},
		.origin = RULE_FROM_TABLE,
		/* The scheduler's work is no goroutine's. */
		.is_root =
			(function->flags & GO_IS_ROOT) ||
			text_starts_with(function->name, "_rt0_") ||
			IS_NAMED(function, "runtime.mcall", "runtime.morestack", "runtime.clone"),
		.is_signal_frame = IS_NAMED(function, "runtime.asyncPreempt"),
		.count = 2,
		.registers = {{.kind = RECOVER_UNDEFINED, .target = REG_FP},
			      {.kind = RECOVER_LOAD_CFA_OFFSET, .target = REG_PC, .offset = -word}},
	};
	if (function->flags & GO_SWITCHES_STACKS)
		rule->stack_switch =
			!is_exact && IS_NAMED(function, "runtime.systemstack", "runtime.asmcgocall")
				? SWITCH_TO_SUSPENDED
				: SWITCH_UNKNOWN;
}
