#include "reports/rows.h"

#include <stdio_ext.h>

#include "base/map.h"
#include "base/parallel.h"
#include "reports/batches.h"

enum {
	MOST_REMEMBERED = 1 << 15,
};

/* Names and amounts come again and again, and encoding one takes many times as long as a copy. */
struct encoded_cell {
	uint64_t bits;
	unsigned form; /* 0 while it is unused */
	struct buffer bytes;
};

/* Each is written all the time by a thread of its own. */
struct encoder {
	const struct table *table;
	const struct row_format *format;
	const struct buffer *before_cells;
	struct table row; /* its texts stay, since cells are remembered by address */
	VECTOR(struct encoded_cell) remembered; /* a power of two, by hash */
	FILE *scratch;
	char *scratch_bytes;
	size_t scratch_size;
	char gap_to_next[GAP_BETWEEN_WORKERS];
};

static void set_padded(struct buffer *piece, struct bytes bytes)
{
	piece->count = 0;
	vector_reserve(piece, bytes.size + PIECE_STRIDE);
	put_bytes(piece, bytes);
}

static void encoder_start(struct encoder *encoder)
{
	size_t slots = 1, cells = table_row_count(encoder->table) * encoder->table->columns.count;
	while (slots < MIN(cells, (size_t)MOST_REMEMBERED))
		slots *= 2;
	vector_extend_to(&encoder->remembered, slots);
	encoder->scratch =
		must_have(open_memstream(&encoder->scratch_bytes, &encoder->scratch_size));
	__fsetlocking(encoder->scratch, FSETLOCKING_BYCALLER);
}

static void encoder_deinit(struct encoder *encoder)
{
	if (encoder->scratch)
		fclose(encoder->scratch);
	free(encoder->scratch_bytes);
	vector_each(cell, &encoder->remembered)
		buffer_deinit(&cell->bytes);
	vector_free(&encoder->remembered);
	table_deinit(&encoder->row);
}

static const struct buffer *encoded(struct encoder *encoder, const struct column *column,
				    union cell cell)
{
	if (column->type == COLUMN_PERCENT)
		cell.percent = percent_as_written(cell.percent);
	unsigned form = (column->type + 1) << 1 | column->is_duration;
	size_t slot = (hash_integer(cell.number) + form) & (encoder->remembered.count - 1);
	struct encoded_cell *known = &encoder->remembered.items[slot];
	if (known->bits != cell.number || known->form != form) {
		rewind(encoder->scratch);
		encoder->format->write_cell(encoder->scratch, column, cell);
		fflush(encoder->scratch);
		known->bits = cell.number;
		known->form = form;
		set_padded(&known->bytes, bytes_of(encoder->scratch_bytes, encoder->scratch_size));
	}
	return &known->bytes;
}

static void put_row(void *encoders, size_t worker, size_t row, struct buffer *text)
{
	struct encoder *encoder = (struct encoder *)encoders + worker;
	const struct table *table = encoder->table;
	if (!encoder->scratch)
		encoder_start(encoder);
	const union cell *cells = table_read_row(table, row, &encoder->row);
	put_text(text, row ? encoder->format->between_rows : "");
	for (size_t i = 0; i < table->columns.count; i++) {
		const struct buffer *before = &encoder->before_cells[i],
				    *cell = encoded(encoder, &table->columns.items[i], cells[i]);
		put_piece(text, before->items, before->count);
		put_piece(text, cell->items, cell->count);
	}
	put_text(text, encoder->format->after_row);
}

void rows_write(FILE *out, const struct table *table, const struct row_format *format)
{
	AUTO_VECTOR VECTOR(struct buffer) before_cells = {0};
	vector_each(text, &format->before_cells)
		set_padded(vector_push(&before_cells, (struct buffer){0}), bytes_of_text(*text));
	struct encoder encoders[MOST_WORKERS];
	array_each(encoder, encoders)
		*encoder = (struct encoder){table, format, before_cells.items};
	batches_write(out, table, put_row, encoders);
	array_each(encoder, encoders)
		encoder_deinit(encoder);
	vector_each(piece, &before_cells)
		buffer_deinit(piece);
}
