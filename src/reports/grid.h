/* Lays a table out in aligned columns that fit a display: amounts first, then what they are of. */
#pragma once

#include "base/parallel.h"
#include "reports/cell_texts.h"
#include "reports/display.h"

enum {
	BAR_WIDTH = 10,
	GAP_BETWEEN_COLUMNS = 2,
	NARROWEST_NAME = 6,
};

struct grid_column {
	size_t index; /* in the table */
	size_t width;
	size_t gap; /* before it */
	bool has_amount;
};

struct grid_worker {
	struct cell_texts texts;
	VECTOR(struct grid_column) measured;
	bool needs_more_decimals;
	char gap_to_next[GAP_BETWEEN_WORKERS];
};

struct grid {
	const struct display *display;
	const struct table *table;
	/* For each row, what goes before the first name. NULL for none. */
	const struct shown_text *const *guides;
	const char *const *hidden_keys; /* ends in NULL; NULL for none */
	bool hides_zeros;

	VECTOR(struct grid_column) columns;
	size_t bar_width, guided_column;
	bool has_rough_cells;
	struct grid_worker *workers;
};

/* The caller has set the fields above the gap. */
void grid_lay_out(struct grid *grid);
void grid_deinit(struct grid *grid);

/* With its gap, and any bar. */
size_t grid_room_taken(const struct grid *grid, const struct grid_column *laid);
const char *grid_title(const struct column *column, struct arena *arena);

static inline const struct column *grid_column_of(const struct grid *grid,
						  const struct grid_column *laid)
{
	return &grid->table->columns.items[laid->index];
}

static inline bool grid_marks_as_rough(const struct grid *grid, const union cell *cells,
				       size_t column)
{
	return grid->has_rough_cells && table_cell_is_rough(grid->table, cells, column);
}

/* NULL for none. */
static inline const struct shown_text *grid_guide(const struct grid *grid, size_t row,
						  size_t column)
{
	return grid->guides && column == grid->guided_column ? grid->guides[row] : NULL;
}
