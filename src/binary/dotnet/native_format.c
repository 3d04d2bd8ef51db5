#include "binary/dotnet/native_format.h"

enum {
	BLOCK_SIZE = 16
};

/* The low bits of the first byte count the further ones. */
static int64_t take_number(struct cursor *cursor, bool is_signed)
{
	uint64_t value = take_u8(cursor);
	unsigned more = __builtin_ctzll(~value), bits = more < 4 ? 7 * (more + 1) : 32;
	cursor->failed |= more > 4;
	value = more < 4 ? (value | take_unsigned(cursor, more) << 8) >> (more + 1)
			 : take_u32(cursor);
	return (int64_t)value - (is_signed && value >> (bits - 1) ? INT64_C(1) << bits : 0);
}

uint32_t take_native_number(struct cursor *cursor)
{
	return take_number(cursor, false);
}

/* Both kinds of table start with offsets, whose size is in the low bits of their header. */
static uint64_t offset_at(struct cursor offsets, uint32_t header, uint64_t index)
{
	size_t size = 1U << (header & 3);
	struct cursor cursor = cursor_at(offsets.bytes, offsets.offset + index * size);
	uint32_t offset = take_unsigned(&cursor, size);
	return cursor.failed ? UINT64_MAX : offsets.offset + offset;
}

uint32_t native_array_count(struct bytes array)
{
	struct cursor cursor = cursor_over(array);
	return take_native_number(&cursor) >> 2;
}

/* Each block is a binary tree, on the bits of the index. */
struct cursor native_array_at(struct bytes array, uint32_t index)
{
	enum {
		HAS_LEFT = 1,
		HAS_RIGHT = 2
	};
	struct cursor cursor = cursor_over(array);
	uint32_t header = take_native_number(&cursor);
	cursor =
		cursor_at(array, index < header >> 2 ? offset_at(cursor, header, index / BLOCK_SIZE)
						     : UINT64_MAX);
	for (uint32_t bit = BLOCK_SIZE / 2; bit && !cursor.failed; bit /= 2) {
		size_t start = cursor.offset;
		uint32_t node = take_native_number(&cursor);
		if (!(node & (index & bit ? HAS_RIGHT : HAS_LEFT))) {
			/* A node with no children is the one item below it. */
			cursor.failed |= node != index % BLOCK_SIZE << 2;
			break;
		}
		if (index & bit)
			cursor = cursor_at(array, start + (node >> 2));
	}
	return cursor;
}

void native_table_list(struct bytes table, cursor_list *values)
{
	struct cursor offsets = cursor_over(table);
	uint8_t header = take_u8(&offsets);
	/* The buckets lie end to end. */
	uint64_t end = offset_at(offsets, header, UINT64_C(1) << header / 4 % 32);
	struct cursor entries = cursor_at(bytes_up_to(table, end), offset_at(offsets, header, 0));
	while (end != UINT64_MAX && cursor_left(&entries)) {
		take_u8(&entries); /* of its hash */
		size_t start = entries.offset;
		vector_push(values, cursor_at(table, start + take_number(&entries, true)));
	}
}
