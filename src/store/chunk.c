#include "store/chunk.h"

#include <endian.h>
#include <zstd.h>

#include "base/inline.h"

enum {
	COMPRESSION_LEVEL = 6,
	LARGEST_CHUNK = 1 << 30,
	LARGEST_EVENT_CHUNK = 16 << 20,
};

void chunk_compress(struct store *store, struct bytes plain, struct buffer *out)
{
	if (!store->compressor) {
		store->compressor = ZSTD_createCCtx();
		ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_compressionLevel,
				       COMPRESSION_LEVEL);
		ZSTD_CCtx_setParameter(store->compressor, ZSTD_c_checksumFlag, 1);
	}
	size_t room = ZSTD_compressBound(plain.size);
	vector_reserve(out, out->count + room);
	size_t size = ZSTD_compress2(store->compressor, out->items + out->count, room, plain.data,
				     plain.size);
	if (ZSTD_isError(size))
		database_fail(store, SQLITE_NOMEM);
	else
		out->count += size;
}

bool chunk_decompress(struct bytes compressed, struct buffer *out)
{
	/* The values for "unknown" and "error" are larger still. */
	uint64_t size = ZSTD_getFrameContentSize(compressed.data, compressed.size);
	if (size > LARGEST_CHUNK)
		return false;
	vector_reserve(out, out->count + size);
	if (ZSTD_decompress(out->items + out->count, size, compressed.data, compressed.size) !=
	    size)
		return false;
	out->count += size;
	return true;
}

void chunk_finish(struct store *store, struct chunk_writer *writer, size_t rows, struct buffer *out)
{
	AUTO(buffer) struct buffer plain = {0};
	put_uleb(&plain, rows);
	array_each(column, writer->columns) {
		put_counted(&plain, buffer_bytes(column));
		buffer_deinit(column);
	}
	chunk_compress(store, buffer_bytes(&plain), out);
}

/* Most columns of most chunks hold nothing else, and an empty one is read fastest. */
static struct bytes without_zeros(struct bytes column, uint64_t rows)
{
	bool is_all_zeros = rows && column.size == rows && !column.data[0] &&
			    memcmp(column.data, column.data + 1, rows - 1) == 0;
	return is_all_zeros ? (struct bytes){0} : column;
}

bool chunk_open(struct chunk_reader *reader, struct bytes compressed)
{
	reader->plain.count = 0;
	if (!chunk_decompress(compressed, &reader->plain))
		return false;
	struct cursor cursor = cursor_over(buffer_bytes(&reader->plain));
	reader->rows = take_uleb(&cursor);
	array_each(column, reader->columns)
		*column = cursor_over(cursor_left(&cursor) ? take_counted(&cursor)
							   : (struct bytes){0});
	/* Every row has a byte in the first column. */
	return !cursor.failed && reader->rows <= reader->columns[0].bytes.size;
}

bool chunk_open_events(struct chunk_reader *reader, struct bytes compressed)
{
	if (ZSTD_getFrameContentSize(compressed.data, compressed.size) > LARGEST_EVENT_CHUNK ||
	    !chunk_open(reader, compressed) || reader->rows > EVENTS_PER_CHUNK)
		return false;
	for (size_t i = 1; i < ARRAY_SIZE(reader->columns); i++)
		reader->columns[i].bytes = without_zeros(reader->columns[i].bytes, reader->rows);
	return true;
}

#define ALL_ENDS UINT64_C(0x8080808080808080)

/* The low seven bits of each byte, side by side. */
static inline uint64_t join_sevens(uint64_t word)
{
	word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
	word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
	return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
}

static ALWAYS_INLINE void take_values(struct cursor *column, bool is_signed, size_t count,
				      uint64_t *values)
{
	if (!column->bytes.size) {
		memset(values, 0, count * sizeof(*values));
		return;
	}
	/* A copy stays in registers. */
	struct cursor cursor = *column;
	for (size_t i = 0; i < count;) {
		uint64_t word = UINT64_MAX;
		if (cursor.offset + sizeof(word) <= cursor.bytes.size)
			memcpy(&word, cursor.bytes.data + cursor.offset, sizeof(word));
		word = le64toh(word);
		/* Lengths vary at random, so they are read off the bits that end a value. */
		uint64_t ends = ~word & ALL_ENDS;
		if (!ends) {
			values[i++] = take_leb(&cursor, is_signed);
			continue;
		}
		if (ends == ALL_ENDS && i + sizeof(word) <= count) {
#pragma GCC unroll 8
			for (size_t byte = 0; byte < sizeof(word); byte++, word >>= 8)
				values[i++] = is_signed ? (uint64_t)((int64_t)(word << 57) >> 57)
							: (uint8_t)word;
			cursor.offset += sizeof(word);
			continue;
		}
		word = join_sevens(word);
		unsigned done = 0;
		for (; ends && i < count; ends &= ends - 1) {
			unsigned end = __builtin_ctzll(ends) / 8 + 1;
			uint64_t top = word << (64 - 7 * end);
			unsigned spare = 64 - 7 * (end - done);
			values[i++] = is_signed ? (uint64_t)((int64_t)top >> spare) : top >> spare;
			done = end;
		}
		cursor.offset += done;
	}
	*column = cursor;
}

void chunk_take_unsigned(struct chunk_reader *reader, size_t column, size_t count, uint64_t *values)
{
	take_values(&reader->columns[column], false, count, values);
}

void chunk_take_differences(struct chunk_reader *reader, size_t column, size_t count,
			    uint64_t *values)
{
	take_values(&reader->columns[column], true, count, values);
}

bool chunk_is_sound(const struct chunk_reader *reader)
{
	array_each(column, reader->columns)
		if (column->failed)
			return false;
	return true;
}

void chunk_reader_deinit(struct chunk_reader *reader)
{
	buffer_deinit(&reader->plain);
}
