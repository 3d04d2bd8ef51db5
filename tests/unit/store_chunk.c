#include "support/unit.h"

#include <zstd.h>

#include "base/map.h"
#include "store/chunk.h"

enum {
	VALUES = 20000
};

/* Of any width, with runs of zeros. */
static uint64_t value_at(size_t i)
{
	return i / 50 % 3 ? hash_integer(i) >> hash_integer(~i) % 64 : 0;
}

TEST(columns_come_back_in_batches_of_any_size)
{
	AUTO(buffer) struct buffer plain = {0}, differences = {0};
	for (size_t i = 0; i < VALUES; i++) {
		put_uleb(&plain, value_at(i));
		put_sleb(&differences, (int64_t)(i % 2 ? value_at(i) : -value_at(i)));
	}
	struct chunk_reader reader = {.columns = {cursor_over(buffer_bytes(&plain)),
						  cursor_over(buffer_bytes(&differences))}};
	uint64_t values[2][32];
	for (size_t done = 0, count; done < VALUES; done += count) {
		count = MIN(VALUES - done, 1 + hash_integer(done) % ARRAY_SIZE(values[0]));
		chunk_take_unsigned(&reader, 0, count, values[0]);
		chunk_take_differences(&reader, 1, count, values[1]);
		for (size_t i = 0; i < count; i++) {
			uint64_t value = value_at(done + i);
			assert_int_equal(values[0][i], value);
			assert_int_equal(values[1][i], (done + i) % 2 ? value : -value);
		}
	}
	assert_true(chunk_is_sound(&reader));
	chunk_take_unsigned(&reader, 0, 1, values[0]);
	assert_false(chunk_is_sound(&reader));
}

TEST(a_zero_byte_of_code_comes_back)
{
	const uint8_t one_row_of_two_columns[] = {1, 1, 5, 1, 0};
	uint8_t frame[64];
	size_t size = ZSTD_compress(frame, sizeof(frame), one_row_of_two_columns,
				    sizeof(one_row_of_two_columns), 1);
	AUTO(chunk_reader) struct chunk_reader reader = {0};
	assert_true(chunk_open(&reader, bytes_of(frame, size)));
	assert_int_equal(chunk_unsigned(&reader, 0), 5);
	assert_int_equal(take_bytes(&reader.columns[1], 1).size, 1);
	assert_true(chunk_is_sound(&reader));
}

RUN_TESTS(cmocka_unit_test(columns_come_back_in_batches_of_any_size),
	  cmocka_unit_test(a_zero_byte_of_code_comes_back))
