#include "support/unit.h"

#include <dwarf.h>

#include "unwind/expression.h"

enum {
	SP = 0x7000
};

static struct value evaluate_at(uint64_t pc, struct bytes expression, const uint64_t *pushed)
{
	struct stack_copy stack = {{SP}, WORDS(0x1122334455667788, 42)};
	struct frame_state state = {{{[REG_SP] = SP, [REG_PC] = pc}, 1 << REG_SP | 1 << REG_PC},
				    &stack};
	return expression_evaluate(expression, &state, pushed);
}

static uint64_t known(struct value value)
{
	assert_int_equal(value.status, VALUE_KNOWN);
	return value.v;
}

#define EVALUATE(...) evaluate_at(0, BYTES(__VA_ARGS__), NULL)
#define assert_gives(expected, ...) assert_int_equal(known(EVALUATE(__VA_ARGS__)), expected)
#define assert_unknowable(...) assert_int_equal(EVALUATE(__VA_ARGS__).status, VALUE_UNKNOWABLE)
#define MINUS(number) DW_OP_const1s, 256 - (number)

TEST(constants)
{
	assert_gives(31, DW_OP_lit31);
	assert_gives(0xff, DW_OP_const1u, 0xff);
	assert_gives(-1, DW_OP_const1s, 0xff);
	assert_gives(0x8001, DW_OP_const2u, 1, 0x80);
	assert_gives(-0x7fff, DW_OP_const2s, 1, 0x80);
	assert_gives(0x80000000, DW_OP_const4u, 0, 0, 0, 0x80);
	assert_gives(INT32_MIN, DW_OP_const4s, 0, 0, 0, 0x80);
	assert_gives(INT64_MIN + 1, DW_OP_const8s, 1, 0, 0, 0, 0, 0, 0, 0x80);
	assert_gives(624485, DW_OP_constu, 0xe5, 0x8e, 0x26);
	assert_gives(-123456, DW_OP_consts, 0xc0, 0xbb, 0x78);
}

TEST(arithmetic)
{
	assert_gives(5, DW_OP_lit7, DW_OP_lit2, DW_OP_minus);
	assert_gives(14, DW_OP_lit7, DW_OP_lit2, DW_OP_mul);
	assert_gives(-3, MINUS(7), DW_OP_lit2, DW_OP_div);
	assert_gives(1, DW_OP_lit7, DW_OP_lit2, DW_OP_mod);
	assert_gives(7, MINUS(7), DW_OP_abs);
	assert_gives(-7, DW_OP_lit7, DW_OP_neg);
	assert_gives(-8, DW_OP_lit7, DW_OP_not);
	assert_gives(135, DW_OP_lit7, DW_OP_plus_uconst, 0x80, 1);
	assert_gives(6, DW_OP_lit5, DW_OP_lit3, DW_OP_xor);
	assert_gives(7, DW_OP_lit5, DW_OP_lit3, DW_OP_or);
	assert_gives(-4, MINUS(8), DW_OP_lit1, DW_OP_shra);
	assert_gives(INT64_MAX - 3, MINUS(8), DW_OP_lit1, DW_OP_shr);
	assert_gives(1, MINUS(1), DW_OP_lit0, DW_OP_lt);
	assert_gives(0, MINUS(1), DW_OP_lit0, DW_OP_ge);
}

TEST(arithmetic_that_c_leaves_undefined)
{
	assert_gives(INT64_MIN, DW_OP_lit1, DW_OP_const1u, 63, DW_OP_shl, MINUS(1), DW_OP_div);
	assert_gives(0, DW_OP_lit1, DW_OP_const1u, 64, DW_OP_shl);
	assert_gives(-1, MINUS(8), DW_OP_const1u, 200, DW_OP_shra);
	assert_unknowable(DW_OP_lit1, DW_OP_lit0, DW_OP_div);
	assert_unknowable(DW_OP_lit1, DW_OP_lit0, DW_OP_mod);
}

TEST(stack_operations)
{
#define ONE_TWO_THREE DW_OP_lit1, DW_OP_lit2, DW_OP_lit3
	assert_gives(6, ONE_TWO_THREE, DW_OP_dup, DW_OP_plus);
	assert_gives(2, ONE_TWO_THREE, DW_OP_over);
	assert_gives(1, ONE_TWO_THREE, DW_OP_pick, 2);
	assert_gives(1, ONE_TWO_THREE, DW_OP_swap, DW_OP_minus);
	assert_gives(2, ONE_TWO_THREE, DW_OP_rot);
	assert_gives(1, ONE_TWO_THREE, DW_OP_rot, DW_OP_drop);
	assert_gives(3, ONE_TWO_THREE, DW_OP_rot, DW_OP_drop, DW_OP_drop);
	assert_int_equal(known(evaluate_at(0, BYTES(DW_OP_lit8, DW_OP_minus), &(uint64_t){50})),
			 42);
}

TEST(branches)
{
	assert_gives(1, DW_OP_lit1, DW_OP_skip, 1, 0, DW_OP_lit2);
	assert_gives(2, DW_OP_lit1, DW_OP_lit0, DW_OP_bra, 1, 0, DW_OP_lit2);
	/* Counts 5 down to 0. */
	assert_gives(0, DW_OP_lit5, DW_OP_lit1, DW_OP_minus, DW_OP_dup, DW_OP_bra, 0xfa, 0xff);
}

TEST(registers_and_memory)
{
	assert_gives(SP - 8, DW_OP_breg7, 0x78);
	assert_gives(42, DW_OP_bregx, REG_SP, 8, DW_OP_deref);
	assert_gives(0x7788, DW_OP_breg7, 0, DW_OP_deref_size, 2);
	assert_unknowable(DW_OP_breg6, 0);
	assert_unknowable(DW_OP_breg31, 0);
	struct value beyond = EVALUATE(DW_OP_breg7, 9, DW_OP_deref, DW_OP_lit1, DW_OP_plus);
	assert_int_equal(beyond.status, VALUE_OUTSIDE_COPY);
	assert_int_equal(beyond.v, SP + 9);
	assert_int_equal(EVALUATE(DW_OP_breg7, 0x7f, DW_OP_deref).status, VALUE_OUTSIDE_COPY);
}

TEST(the_expression_of_a_plt)
{
	struct bytes plt = BYTES(DW_OP_breg7, 8, DW_OP_breg16, 0, DW_OP_lit15, DW_OP_and,
				 DW_OP_lit11, DW_OP_ge, DW_OP_lit3, DW_OP_shl, DW_OP_plus);
	assert_int_equal(known(evaluate_at(0x1036, plt, NULL)), SP + 8);
	assert_int_equal(known(evaluate_at(0x103b, plt, NULL)), SP + 16);
}

TEST(malformed_expressions_end)
{
	assert_unknowable(DW_OP_nop);
	assert_unknowable(DW_OP_lit1, DW_OP_plus);
	assert_unknowable(DW_OP_lit1, DW_OP_swap);
	assert_unknowable(DW_OP_lit1, DW_OP_pick, 1);
	assert_unknowable(DW_OP_const4u, 1);
	assert_unknowable(DW_OP_breg7, 0, DW_OP_deref_size, 9);
	assert_unknowable(DW_OP_lit1, DW_OP_lit1, DW_OP_call_frame_cfa);
	assert_unknowable(DW_OP_lit1, DW_OP_skip, 0xfd, 0xff); /* jumps to itself */
	assert_unknowable(DW_OP_lit1, DW_OP_skip, 0xfc, 0xff); /* pushes for ever */
	assert_unknowable(DW_OP_lit1, DW_OP_skip, 0x00, 0x80);
	assert_unknowable(DW_OP_lit1, DW_OP_skip, 1, 0);
}

RUN_TESTS(cmocka_unit_test(constants), cmocka_unit_test(arithmetic),
	  cmocka_unit_test(arithmetic_that_c_leaves_undefined), cmocka_unit_test(stack_operations),
	  cmocka_unit_test(branches), cmocka_unit_test(registers_and_memory),
	  cmocka_unit_test(the_expression_of_a_plt), cmocka_unit_test(malformed_expressions_end))
