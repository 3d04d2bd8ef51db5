/*
 * The checked reader for all foreign bytes, little-endian. A read past the end gives zero and sets
 * `failed` for good, so a parser checks once, after its last read.
 */
#pragma once

#include "base/bytes.h"

struct cursor {
	struct bytes bytes;
	size_t offset;
	bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
	return (struct cursor){.bytes = bytes};
}

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset)
{
	bool outside = offset > bytes.size;
	return (struct cursor){bytes, outside ? bytes.size : offset, outside};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
	return cursor->failed ? 0 : cursor->bytes.size - cursor->offset;
}

static inline struct bytes take_bytes(struct cursor *cursor, uint64_t size)
{
	if (size > cursor_left(cursor))
		cursor->failed = true;
	if (cursor->failed || size == 0)
		return (struct bytes){0};
	cursor->offset += size;
	return bytes_of(cursor->bytes.data + cursor->offset - size, size);
}

/* `size` is at most 8. */
static inline uint64_t take_unsigned(struct cursor *cursor, size_t size)
{
	uint64_t value = 0;
	struct bytes bytes = take_bytes(cursor, size);
	if (bytes.data)
		memcpy(&value, bytes.data, size);
	return value;
}

static inline uint8_t take_u8(struct cursor *cursor)
{
	if (cursor_left(cursor))
		return cursor->bytes.data[cursor->offset++];
	cursor->failed = true;
	return 0;
}

static inline uint16_t take_u16(struct cursor *cursor)
{
	return take_unsigned(cursor, 2);
}

static inline uint32_t take_u32(struct cursor *cursor)
{
	return take_unsigned(cursor, 4);
}

static inline uint64_t take_u64(struct cursor *cursor)
{
	return take_unsigned(cursor, 8);
}

static inline uint64_t take_leb(struct cursor *cursor, bool is_signed)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = take_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte & 0x80)
			continue;
		if (is_signed && (byte & 0x40) && shift + 7 < 64)
			value |= UINT64_MAX << (shift + 7);
		return value;
	}
	cursor->failed = true;
	return 0;
}

static inline uint64_t take_uleb(struct cursor *cursor)
{
	return take_leb(cursor, false);
}

static inline int64_t take_sleb(struct cursor *cursor)
{
	return (int64_t)take_leb(cursor, true);
}

/* Bytes that their count, as a ULEB128, precedes. */
static inline struct bytes take_counted(struct cursor *cursor)
{
	return take_bytes(cursor, take_uleb(cursor));
}

/* A NUL-terminated string, in place; "" on failure. */
static inline const char *take_cstr(struct cursor *cursor)
{
	size_t left = cursor_left(cursor);
	size_t length = left ? strnlen((const char *)cursor->bytes.data + cursor->offset, left) : 0;
	return (const char *)take_bytes(cursor, length + 1).data ?: "";
}
