/* Writes the rows of a table, which may have millions, with the help of all CPUs. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "query/table.h"

/* From any thread. No two calls have the same `worker` at once, and it is below MOST_WORKERS. */
typedef void row_putter(void *context, size_t worker, size_t row, struct buffer *text);

/* After a failed write it stops, and leaves the cause in errno. */
void batches_write(FILE *out, const struct table *table, row_putter *put_row, void *context);
/* For a pass that writes nothing. */
void batches_visit(const struct table *table, row_putter *visit_row, void *context);

enum {
	PIECE_STRIDE = 32
};

/* Pieces are short and of all lengths, so a call to memcpy would take most of the time. One must be
 * followed by PIECE_STRIDE bytes that can be read. */
static inline void put_piece(struct buffer *text, const void *piece, size_t size)
{
	vector_reserve(text, text->count + size + PIECE_STRIDE);
	uint8_t *to = text->items + text->count;
	text->count += size;
	size_t done = 0;
	do
		memcpy(to + done, (const uint8_t *)piece + done, PIECE_STRIDE);
	while ((done += PIECE_STRIDE) < size);
}
