#include "reports/rows.h"

#include <stdio_ext.h>

#include "base/buffer.h"
#include "base/map.h"
#include "base/memory.h"

enum {
	REMEMBERED_CELLS = 1 << 16,
	WORTH_WRITING = 64 << 10,
};

/* Names and amounts come again and again, and encoding one takes many times as long as a copy. */
struct encoded_cell {
	uint64_t bits;
	size_t column_after;
	struct buffer bytes;
};

void rows_write(FILE *out, const struct table *table, cell_encoder *encode,
		const char *between_rows)
{
	size_t slots = MIN(table->cells.count, (size_t)REMEMBERED_CELLS);
	AUTO_FREE struct encoded_cell *remembered = must_calloc(slots + 1, sizeof(*remembered));
	AUTO(buffer) struct buffer text = {0};
	AUTO_FREE char *encoded = NULL;
	size_t size = 0;
	FILE *scratch = must_have(open_memstream(&encoded, &size));
	__fsetlocking(scratch, FSETLOCKING_BYCALLER);
	for (size_t row = 0, rows = table_row_count(table); row < rows; row++) {
		put_text(&text, row ? between_rows : "");
		for (size_t column = 0; column < table->columns.count; column++) {
			union cell cell = table_row(table, row)[column];
			struct encoded_cell *known =
				&remembered[(uint32_t)hash_integer(cell.number ^ (uint64_t)column
											 << 48) %
					    (uint32_t)slots];
			if (known->bits != cell.number || known->column_after != column + 1) {
				known->bits = cell.number;
				known->column_after = column + 1;
				known->bytes.count = 0;
				rewind(scratch);
				encode(scratch, table, column, cell);
				fflush(scratch);
				put_bytes(&known->bytes, bytes_of(encoded, size));
			}
			put_bytes(&text, buffer_bytes(&known->bytes));
		}
		if (text.count >= WORTH_WRITING || row + 1 == rows) {
			fwrite(text.items, 1, text.count, out);
			text.count = 0;
		}
	}
	fclose(scratch);
	for (size_t i = 0; i < slots; i++)
		buffer_deinit(&remembered[i].bytes);
}
