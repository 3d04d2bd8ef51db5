/* Writes the cells of a table, which may have millions, for programs to read. */
#pragma once

#include <math.h>
#include <stdio.h>

#include "query/table.h"

struct row_format {
	/* From any thread. It may look only at the column's `type` and `is_duration`. */
	void (*write_cell)(FILE *out, const struct column *column, union cell cell);
	text_list before_cells; /* by column */
	const char *after_row, *between_rows;
};

void rows_write(FILE *out, const struct table *table, const struct row_format *format);

static inline double percent_as_written(double percent)
{
	return round(percent * 1000) / 1000;
}
