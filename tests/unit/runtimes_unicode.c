#include "support/unit.h"

#include "runtimes/unicode.h"

/* The host makes U+FFFD of what the half is written as. */
#define GRINNING_FACE "\xf0\x9f\x98\x80"
#define HIGH_HALF "\xed\xa0\xbd"
#define LOW_HALF "\xed\xb8\x80"

TEST(half_a_pair_swallows_nothing_in_utf16)
{
	const uint16_t units[] = {0xd83d, 0xde00, 0xd83d, 'x', 0xd83d};
	AUTO(buffer) struct buffer out = {0};
	put_code_units(&out, bytes_of(units, sizeof(units)), sizeof(*units));
	assert_string_equal(buffer_text(&out), GRINNING_FACE HIGH_HALF "x" HIGH_HALF);
}

TEST(half_a_pair_swallows_nothing_in_a_class_file)
{
	AUTO(buffer) struct buffer out = {0};
	put_modified_utf8(&out, bytes_of_text(HIGH_HALF LOW_HALF HIGH_HALF "xyz"));
	assert_string_equal(buffer_text(&out), GRINNING_FACE HIGH_HALF "xyz");
}

RUN_TESTS(cmocka_unit_test(half_a_pair_swallows_nothing_in_utf16),
	  cmocka_unit_test(half_a_pair_swallows_nothing_in_a_class_file))
