#include "support/unit.h"

#include "unwind/win64.h"

/* clang-format off */
static const uint8_t code[] = {
	0x55,                   /*  0 push rbp */
	0x41, 0x57,             /*  1 push r15 */
	0x48, 0x83, 0xec, 0x18, /*  3 sub rsp, 0x18 */
	0xe8, 0, 0, 0, 0,       /*  7 call */
	0xff, 0xe0,             /* 12 jmp rax, through a table */
	0xeb, 0xf7,             /* 14 jmp 7 */
	0x48, 0x83, 0xc4, 0x18, /* 16 add rsp, 0x18 */
	0x41, 0x5f,             /* 20 pop r15 */
	0x5d,                   /* 22 pop rbp */
	0xc3,                   /* 23 ret */
	0x48, 0xff, 0xe0,       /* 24 a tail call through rax */
	0xe9, 0, 1, 0, 0,       /* 27 another */
};
/* clang-format on */

#define INFO BYTES(1, 7, 3, 0, 7, 0x22, 3, 0xf0, 1, 0x50)

static const struct unwind_rule *rule_at(struct interner *rules, struct bytes info, uint32_t pc,
					 bool is_exact)
{
	return win64_rule(rules, info, pc, sizeof(code),
			  (struct code_view){bytes_of(code, sizeof(code)), pc, is_exact});
}

/* From the CFA; 0 if the register is not saved. */
static int64_t slot_of(const struct unwind_rule *rule, enum dwarf_register number)
{
	for (size_t i = 0; i < rule->count; i++)
		if (rule->registers[i].target == number)
			return rule->registers[i].offset;
	return 0;
}

TEST(each_instruction_has_its_frame)
{
	static const struct {
		uint32_t pc;
		int64_t size, fp, r15;
	} cases[] = {{0, 8},
		     {1, 16, -16},
		     {3, 24, -16, -24},
		     {7, 48, -16, -24},
		     {12, 48, -16, -24},
		     {14, 48, -16, -24},
		     {16, 48, -16, -24},
		     {20, 24, -16, -24},
		     {22, 16, -16},
		     {23, 8},
		     {24, 8},
		     {27, 8}};
	AUTO(interner) struct interner rules = {0};
	array_each(expected, cases) {
		const struct unwind_rule *rule = rule_at(&rules, INFO, expected->pc, true);
		require(rule->cfa.source == REG_SP && slot_of(rule, REG_PC) == -8);
		assert_int_equal(rule->cfa.offset, expected->size);
		assert_int_equal(slot_of(rule, REG_FP), expected->fp);
		assert_int_equal(slot_of(rule, REG_15), expected->r15);
	}
}

TEST(a_return_address_must_follow_a_call)
{
	AUTO(interner) struct interner rules = {0};
	assert_int_equal(rule_at(&rules, INFO, 12, false)->cfa.offset, 48);
	assert_null(rule_at(&rules, INFO, 20, false));
}

TEST(a_frame_register_may_be_near_or_far)
{
	AUTO(interner) struct interner rules = {0};
	/* Both after `push rbp` and 0x1000 bytes: rbp is 0x20 above the stack pointer, or 0x200. */
	const struct unwind_rule *near =
		rule_at(&rules, BYTES(1, 7, 4, 0x25, 7, 0x03, 3, 0x01, 0, 2, 1, 0x50), 12, false);
	const struct unwind_rule *far = rule_at(
		&rules, BYTES(1, 7, 6, 0xf5, 7, 0x0b, 0x20, 0, 0, 0, 3, 0x01, 0, 2, 1, 0x50), 12,
		false);
	require(near->cfa.source == REG_FP && far->cfa.source == REG_FP);
	assert_int_equal(near->cfa.offset, 0x1010 - 0x20);
	assert_int_equal(far->cfa.offset, 0x1010 - 0x200);
}

TEST(damaged_information_gives_no_rule)
{
	AUTO(interner) struct interner rules = {0};
	assert_null(rule_at(&rules, BYTES(2, 0, 0, 0), 7, true));
	assert_null(rule_at(&rules, BYTES(1, 7, 9, 0, 7, 0x22), 7, true));
	assert_null(rule_at(&rules, BYTES(1, 7, 1, 0, 7, 0x0f), 7, true));
	assert_null(rule_at(&rules, BYTES(1, 7, 1, 0, 7, 0x01), 7, true));
}

RUN_TESTS(cmocka_unit_test(each_instruction_has_its_frame),
	  cmocka_unit_test(a_return_address_must_follow_a_call),
	  cmocka_unit_test(a_frame_register_may_be_near_or_far),
	  cmocka_unit_test(damaged_information_gives_no_rule))
