/* Writes the cells of a table, which may have millions, for programs to read. */
#pragma once

#include <stdio.h>

#include "query/table.h"

/* Writes a cell with all that stands around it. Equal cells of a column must give equal bytes. */
typedef void cell_encoder(FILE *out, const struct table *table, size_t column, union cell cell);

void rows_write(FILE *out, const struct table *table, cell_encoder *encode,
		const char *between_rows);
