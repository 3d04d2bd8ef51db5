/* Bulk data as compressed columns of variable-length integers. */
#pragma once

#include "base/cursor.h"
#include "store/database.h"

/*
 * A chunk is a number of rows and a list of columns. New columns go at the end, and one that is
 * absent or empty holds zeros.
 */
enum {
	CHUNK_COLUMNS = 13,
	EVENTS_PER_CHUNK = 1 << 16,
};

struct chunk_writer {
	struct buffer columns[CHUNK_COLUMNS];
};

struct chunk_reader {
	struct buffer plain;
	uint64_t rows;
	struct cursor columns[CHUNK_COLUMNS];
};

/* Both append to `out`. */
void chunk_compress(struct store *store, struct bytes plain, struct buffer *out);
MUST_CHECK bool chunk_decompress(struct bytes compressed, struct buffer *out);

/* Appends the chunk to `out`, and empties the writer. */
void chunk_finish(struct store *store, struct chunk_writer *writer, size_t rows,
		  struct buffer *out);
MUST_CHECK bool chunk_open(struct chunk_reader *reader, struct bytes compressed);
/* Also refuses more events than a chunk ever has: a few kilobytes could stand for billions. */
MUST_CHECK bool chunk_open_events(struct chunk_reader *reader, struct bytes compressed);
/* Whether every read so far stayed inside its column. */
bool chunk_is_sound(const struct chunk_reader *reader);
void chunk_reader_deinit(struct chunk_reader *reader);

static inline uint64_t chunk_unsigned(struct chunk_reader *reader, size_t column)
{
	return reader->columns[column].bytes.size ? take_uleb(&reader->columns[column]) : 0;
}

/* For a column that holds each value's difference from the one before. */
static inline uint64_t chunk_difference(struct chunk_reader *reader, size_t column)
{
	return reader->columns[column].bytes.size ? (uint64_t)take_sleb(&reader->columns[column])
						  : 0;
}

/* The next `count` values of a column, which is much quicker than a row at a time. */
void chunk_take_unsigned(struct chunk_reader *reader, size_t column, size_t count,
			 uint64_t *values);
void chunk_take_differences(struct chunk_reader *reader, size_t column, size_t count,
			    uint64_t *values);

static inline void chunk_put_difference(struct chunk_writer *writer, size_t column, uint64_t value,
					uint64_t previous)
{
	put_sleb(&writer->columns[column], (int64_t)(value - previous));
}
