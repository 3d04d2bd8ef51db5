/* The walker on invented code and stacks. Each function has 0x100 addresses and one rule. */
#include "support/unit.h"

#include <dwarf.h>

#include "unwind/walker.h"

enum {
	SP = 0x70000,
	ROOT = 0x100,
	LEAF = 0x200,
	SAVES_FP = 0x300,
	USES_FP = 0x400,
	TRAMPOLINE = 0x500,
	NO_RULE = 0x600,
	ASSUMED = 0x700,
	VFORK = 0x800,
	END_OF_CODE = 0x900,
};

#define FROM(number, distance)                                                    \
	{                                                                         \
		RECOVER_REGISTER_OFFSET, .source = (number), .offset = (distance) \
	}
#define SAVED(number, distance)                                         \
	{                                                               \
		RECOVER_LOAD_CFA_OFFSET, (number), .offset = (distance) \
	}

/* The interrupted sp and pc lie at sp. */
static const uint8_t load_sp[] = {DW_OP_breg7, 0, DW_OP_deref}, slot_of_pc[] = {DW_OP_breg7, 8};

static const struct unwind_rule rules[] = {
	[ROOT >> 8] = {.is_root = true},
	[LEAF >> 8] = {FROM(REG_SP, 8), .count = 1, {SAVED(REG_PC, -8)}},
	[SAVES_FP >> 8] = {FROM(REG_SP, 8), .count = 2, {SAVED(REG_FP, -16), SAVED(REG_PC, -8)}},
	[USES_FP >> 8] = {FROM(REG_FP, 16), .count = 2, {SAVED(REG_FP, -16), SAVED(REG_PC, -8)}},
	[TRAMPOLINE >> 8] = {{RECOVER_EXPRESSION, .expression_size = 3, .expression = load_sp},
			     .is_signal_frame = true,
			     .count = 1,
			     {{RECOVER_LOAD_EXPRESSION, REG_PC, .expression_size = 2,
			       .expression = slot_of_pc}}},
	[ASSUMED >> 8] = {FROM(REG_FP, 16),
			  RULE_ASSUMED_FRAME_POINTER,
			  .count = 2,
			  {SAVED(REG_FP, -16), SAVED(REG_PC, -8)}},
	[VFORK >> 8] = {FROM(REG_SP, 0), .count = 1, {{RECOVER_REGISTER_OFFSET, REG_PC, REG_DI}}},
};

static bool locate(void *context __attribute__((unused)),
		   const struct frame_state *state __attribute__((unused)), struct run_addr pc,
		   bool is_exact __attribute__((unused)), struct code_site *site)
{
	if (pc.v < ROOT || pc.v >= END_OF_CODE)
		return false;
	*site = (struct code_site){{1, {pc.v}},
				   pc.v >> 8 == NO_RULE >> 8 ? NULL : &rules[pc.v >> 8]};
	return true;
}

static bool only_the_root_calls(void *context __attribute__((unused)),
				const struct code_site *caller,
				const struct code_site *callee __attribute__((unused)))
{
	return caller->rule->is_root;
}

static struct snapshot stopped_at(uint64_t pc, uint64_t fp, struct bytes stack)
{
	return (struct snapshot){
		.user_state = USER_STATE_64_BIT,
		.registers = {{[REG_PC] = pc, [REG_SP] = SP, [REG_FP] = fp}, ALL_REGISTERS},
		.stack = {{SP}, stack},
	};
}

static struct walk walk_of(struct snapshot snapshot)
{
	struct walk walk = {.capacity = walk_capacity_for(&snapshot.stack)};
	walk.frames = must_calloc(walk.capacity, sizeof(*walk.frames));
	walk_stack(&(struct code_map){NULL, locate, only_the_root_calls}, &snapshot, &walk);
	return walk;
}

/* Returns whether it guessed. */
static bool assert_walk(struct snapshot snapshot, enum walk_end end, struct bytes addresses)
{
	struct walk walk = walk_of(snapshot);
	AUTO_FREE struct frame *frames = walk.frames;
	AUTO(buffer) struct buffer found = {0};
	for (size_t i = 0; i < walk.depth; i++)
		put_u64(&found, frames[i].address.v);
	assert_int_equal(walk.end, end);
	assert_int_equal(found.count, addresses.size);
	assert_true(bytes_equal(buffer_bytes(&found), addresses));
	return walk.guessed;
}

TEST(callers_lie_inside_their_calls)
{
	assert_false(assert_walk(stopped_at(LEAF, SP + 16, WORDS(USES_FP + 5, 0, 0, ROOT + 9)),
				 WALK_AT_ROOT, WORDS(LEAF, USES_FP + 4, ROOT + 8)));
}

TEST(call_as_the_last_instruction_of_a_function)
{
	assert_walk(stopped_at(LEAF, 0, WORDS(LEAF)), WALK_AT_ROOT, WORDS(LEAF, LEAF - 1));
}

TEST(system_call_as_the_last_instruction_of_a_function)
{
	struct snapshot snapshot = stopped_at(TRAMPOLINE + 0x100, 0, WORDS(SP + 16, ROOT));
	snapshot.in_system_call = true;
	assert_walk(snapshot, WALK_AT_ROOT, WORDS(TRAMPOLINE + 0xff, ROOT));
}

TEST(register_that_an_epilogue_has_popped)
{
	assert_walk(stopped_at(SAVES_FP, SP + 8, WORDS(USES_FP + 1, 0, ROOT + 1)), WALK_AT_ROOT,
		    WORDS(SAVES_FP, USES_FP, ROOT));
}

TEST(return_address_in_a_register)
{
	struct snapshot snapshot = stopped_at(VFORK, 0, WORDS(ROOT + 1));
	snapshot.registers.value[REG_DI] = LEAF + 1;
	assert_walk(snapshot, WALK_AT_ROOT, WORDS(VFORK, LEAF, ROOT));
	snapshot.registers.value[REG_DI] = VFORK + 1;
	assert_walk(snapshot, WALK_BAD_FRAME, WORDS(VFORK, VFORK));
}

TEST(signal_interrupts_a_first_instruction)
{
	assert_walk(stopped_at(LEAF + 3, 0, WORDS(TRAMPOLINE + 1, SP + 24, LEAF, ROOT + 1)),
		    WALK_AT_ROOT, WORDS(LEAF + 3, TRAMPOLINE + 1, LEAF, ROOT));
}

TEST(signal_on_an_alternate_stack)
{
	array_each(interrupted_sp, ((uint64_t[]){SP - 0x10000, SP + 0x10000}))
		assert_walk(stopped_at(LEAF, 0, WORDS(TRAMPOLINE + 1, *interrupted_sp, LEAF)),
			    WALK_OTHER_STACK, WORDS(LEAF, TRAMPOLINE + 1, LEAF));
}

TEST(signal_frames_in_a_circle)
{
	struct walk walk = walk_of(stopped_at(TRAMPOLINE, 0, WORDS(SP, TRAMPOLINE)));
	free(walk.frames);
	assert_int_equal(walk.end, WALK_BAD_FRAME);
}

TEST(copy_that_ends_too_soon)
{
	struct snapshot snapshot = stopped_at(LEAF, 0, WORDS(LEAF + 1, LEAF + 1));
	assert_walk(snapshot, WALK_STACK_UNREADABLE, WORDS(LEAF, LEAF, LEAF));
	snapshot.stack.cut_at_limit = true;
	assert_walk(snapshot, WALK_PAST_COPY, WORDS(LEAF, LEAF, LEAF));
	assert_walk(stopped_at(LEAF, 0, (struct bytes){0}), WALK_STACK_UNREADABLE, WORDS(LEAF));
}

TEST(code_without_a_rule)
{
	assert_walk(stopped_at(LEAF, 0, WORDS(NO_RULE + 1, ROOT + 1)), WALK_NO_RULE,
		    WORDS(LEAF, NO_RULE));
	assert_walk(stopped_at(END_OF_CODE, 0, WORDS(ROOT + 1)), WALK_NO_RULE, (struct bytes){0});
}

TEST(damaged_stacks)
{
	assert_walk(stopped_at(LEAF, 0, WORDS(0xdead0000)), WALK_BAD_FRAME, WORDS(LEAF));
	assert_walk(stopped_at(USES_FP, 0x10, WORDS(ROOT + 1)), WALK_BAD_FRAME, WORDS(USES_FP));
	/* The saved frame pointer points at itself. */
	assert_walk(stopped_at(USES_FP, SP, WORDS(SP, USES_FP + 1)), WALK_BAD_FRAME,
		    WORDS(USES_FP, USES_FP));
}

TEST(absent_page_is_not_read_as_zeros)
{
	struct snapshot snapshot = stopped_at(LEAF, 0, WORDS(ROOT + 1));
	snapshot.stack.has_page = (const bool[]){false, false};
	assert_walk(snapshot, WALK_STACK_UNREADABLE, WORDS(LEAF));
}

TEST(code_of_32_bits)
{
	struct snapshot snapshot = stopped_at(LEAF, 0, WORDS(pack_pair(0xbad, ROOT + 1)));
	snapshot.user_state = USER_STATE_32_BIT;
	assert_walk(snapshot, WALK_AT_ROOT, WORDS(LEAF, ROOT));
}

TEST(assumption_counts_only_if_it_is_confirmed)
{
	assert_true(assert_walk(stopped_at(ASSUMED, SP, WORDS(0, ROOT + 1)), WALK_AT_ROOT,
				WORDS(ASSUMED, ROOT)));
	assert_false(assert_walk(stopped_at(ASSUMED, SP, WORDS(0, LEAF + 1, ROOT + 1)),
				 WALK_NO_RULE, WORDS(ASSUMED)));
	assert_walk(stopped_at(ASSUMED, 7, WORDS(0, ROOT + 1)), WALK_NO_RULE, WORDS(ASSUMED));
}

RUN_TESTS(cmocka_unit_test(callers_lie_inside_their_calls),
	  cmocka_unit_test(call_as_the_last_instruction_of_a_function),
	  cmocka_unit_test(system_call_as_the_last_instruction_of_a_function),
	  cmocka_unit_test(register_that_an_epilogue_has_popped),
	  cmocka_unit_test(return_address_in_a_register),
	  cmocka_unit_test(signal_interrupts_a_first_instruction),
	  cmocka_unit_test(signal_on_an_alternate_stack),
	  cmocka_unit_test(signal_frames_in_a_circle), cmocka_unit_test(copy_that_ends_too_soon),
	  cmocka_unit_test(code_without_a_rule), cmocka_unit_test(damaged_stacks),
	  cmocka_unit_test(absent_page_is_not_read_as_zeros), cmocka_unit_test(code_of_32_bits),
	  cmocka_unit_test(assumption_counts_only_if_it_is_confirmed))
