#include "support/unit.h"

#include <locale.h>

#include "base/cursor.h"
#include "base/text.h"

TEST(numbers_of_every_width_come_back)
{
	AUTO(buffer) struct buffer buffer = {0};
	for (int bit = 0; bit < 64; bit++) {
		uint64_t power = UINT64_C(1) << bit;
		array_each(value, ((uint64_t[]){power - 1, power, -power, -power - 1})) {
			buffer.count = 0;
			put_uleb(&buffer, *value);
			put_sleb(&buffer, (int64_t)*value);
			struct cursor cursor = cursor_over(buffer_bytes(&buffer));
			assert_int_equal(take_uleb(&cursor), *value);
			assert_int_equal(take_sleb(&cursor), *value);
			assert_true(!cursor.failed && !cursor_left(&cursor));
		}
	}
}

TEST(cursor_fails_for_good)
{
	struct cursor cursor = cursor_over(BYTES_LITERAL("abc"));
	assert_int_equal(take_u32(&cursor), 0);
	assert_int_equal(take_u8(&cursor), 0);
	assert_true(cursor.failed);
	cursor = cursor_over(BYTES_LITERAL("abc"));
	assert_string_equal(take_cstr(&cursor), "");
	assert_true(cursor.failed);
	assert_true(cursor_at(BYTES_LITERAL("abc"), 4).failed);
	assert_false(cursor_at(BYTES_LITERAL("abc"), 3).failed);
}

TEST(any_bytes_become_valid_text)
{
	AUTO(arena) struct arena arena = {0};
	require(setlocale(LC_CTYPE, "C.UTF-8"));
	assert_string_equal(text_from_bytes(&arena, BYTES_LITERAL("añ€😀")), "añ€😀");
	assert_string_equal(text_from_bytes(&arena, BYTES_LITERAL("a\xe2\x82")), "a\ufffd\ufffd");
	assert_string_equal(text_from_bytes(&arena, BYTES_LITERAL("\xc0\x80")), "\ufffd\ufffd");
	assert_string_equal(text_from_bytes(&arena, BYTES_LITERAL("\xed\xa0\x80")),
			    "\ufffd\ufffd\ufffd");
}

TEST(words_are_quoted_for_a_shell)
{
	AUTO(buffer) struct buffer line = {0};
	array_each(word, ((const char *[]){"./a-b", "", "it's $x"})) {
		put_shell_word(&line, *word);
		put_u8(&line, ' ');
	}
	assert_string_equal(buffer_text(&line), "./a-b '' 'it'\\''s $x' ");
}

RUN_TESTS(cmocka_unit_test(numbers_of_every_width_come_back),
	  cmocka_unit_test(cursor_fails_for_good), cmocka_unit_test(any_bytes_become_valid_text),
	  cmocka_unit_test(words_are_quoted_for_a_shell))
