/* Lays a table out in aligned columns that fit a display: amounts first, then what they are of. */
#pragma once

#include "base/map.h"
#include "query/table.h"
#include "reports/display.h"

struct grid_column {
	size_t index; /* in the table */
	size_t width;
};

struct grid {
	const struct display *display;
	const struct table *table;
	/* For each row, printable text that goes before the first name. NULL for none. */
	const char *const *guides;
	const char *const *hidden_keys; /* ends in NULL; NULL for none */
	bool hides_zeros;

	VECTOR(struct grid_column) columns;
	size_t bar_width, guided_column;
	int decimals;
	bool has_rough_cells;
	struct map *texts; /* for each column of the table, by the bits of a cell */
	struct arena arena;
};

/* The caller has set the fields above the gap. */
void grid_lay_out(struct grid *grid);
void grid_deinit(struct grid *grid);

void grid_write_header(const struct grid *grid);
void grid_write_row(const struct grid *grid, size_t row);
/* A line of its own, which starts below the first column that is not an amount. */
void grid_write_remark(const struct grid *grid, enum tone tone, const char *text);
