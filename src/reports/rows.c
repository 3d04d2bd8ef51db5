#include "reports/rows.h"

#include <stdio_ext.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/parallel.h"

enum {
	MOST_REMEMBERED = 1 << 15,
	CELLS_PER_BATCH = 1 << 15,
	STRIDE = 32,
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
	size_t first_row, end_row;
	struct table batch; /* its texts stay, since cells are remembered by address */
	struct buffer text;
	VECTOR(struct encoded_cell) remembered; /* a power of two, by hash */
	FILE *scratch;
	char *scratch_bytes;
	size_t scratch_size;
	char gap_to_next[GAP_BETWEEN_WORKERS];
};

static void set_padded(struct buffer *piece, struct bytes bytes)
{
	piece->count = 0;
	vector_reserve(piece, bytes.size + STRIDE);
	put_bytes(piece, bytes);
}

/* Pieces are short and of all lengths, so a call to memcpy would take most of the time. */
static inline void put_padded(struct buffer *text, const struct buffer *piece)
{
	size_t size = piece->count, done = 0;
	vector_reserve(text, text->count + size + STRIDE);
	const uint8_t *from = piece->items;
	uint8_t *to = text->items + text->count;
	text->count += size;
	do
		memcpy(to + done, from + done, STRIDE);
	while ((done += STRIDE) < size);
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
	buffer_deinit(&encoder->text);
	table_deinit(&encoder->batch);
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

static void encode_batch(void *encoders, size_t index)
{
	struct encoder *encoder = (struct encoder *)encoders + index;
	const struct table *table = encoder->table;
	if (!encoder->scratch)
		encoder_start(encoder);
	encoder->text.count = encoder->batch.cells.count = 0;
	table_copy_rows(table, encoder->first_row, encoder->end_row, &encoder->batch);
	const union cell *cell = encoder->batch.cells.items;
	for (size_t row = encoder->first_row; row < encoder->end_row; row++) {
		put_text(&encoder->text, row ? encoder->format->between_rows : "");
		for (size_t i = 0; i < table->columns.count; i++) {
			put_padded(&encoder->text, &encoder->before_cells[i]);
			put_padded(&encoder->text,
				   encoded(encoder, &table->columns.items[i], *cell++));
		}
		put_text(&encoder->text, encoder->format->after_row);
	}
}

void rows_write(FILE *out, const struct table *table, const struct row_format *format)
{
	AUTO_VECTOR VECTOR(struct buffer) before_cells = {0};
	vector_each(text, &format->before_cells)
		set_padded(vector_push(&before_cells, (struct buffer){0}), bytes_of_text(*text));
	struct encoder encoders[MOST_WORKERS];
	array_each(encoder, encoders)
		*encoder = (struct encoder){table, format, before_cells.items};
	size_t rows = table_row_count(table), width = parallel_width();
	for (size_t row = 0, busy; row < rows && !ferror(out);) {
		for (busy = 0; busy < width && row < rows; busy++) {
			encoders[busy].first_row = row;
			row = MIN(rows, row + 1 + CELLS_PER_BATCH / table->columns.count);
			encoders[busy].end_row = row;
		}
		parallel_each(busy, encode_batch, encoders);
		/* On this thread, whose errno the caller reads. */
		for (size_t i = 0; i < busy; i++)
			fwrite(encoders[i].text.items, 1, encoders[i].text.count, out);
	}
	array_each(encoder, encoders)
		encoder_deinit(encoder);
	vector_each(piece, &before_cells)
		buffer_deinit(piece);
}
