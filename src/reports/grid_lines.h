/* The lines of a grid that has been laid out. */
#pragma once

#include "reports/grid.h"

void grid_write_header(const struct grid *grid);
void grid_write_row(const struct grid *grid, size_t row);
/* All of them. Below each comes its text in the column `remarks`, unless that is NO_COLUMN. */
void grid_write_rows(const struct grid *grid, size_t remarks);
/* A line of its own, which starts below the first column that is not an amount. */
void grid_write_remark(const struct grid *grid, enum tone tone, const char *text);
