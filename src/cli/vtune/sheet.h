/*
 * A table in VTune's layout. Its columns are of text or are reals, of which NAN is a blank. A
 * column's key is its whole name, of which its title may lack the ":Self", and one that is no
 * grouping `is_aside`. In a tree, the first cell starts with a space for each level.
 */
#pragma once

#include <stdio.h>

#include "cli/vtune/line.h"
#include "query/table.h"

#define UNIT_OF_RATIO ""
#define UNIT_OF_COUNT "count"
#define UNIT_OF_GPROF "gprof" /* seconds, which always have a decimal point and no unit */

struct sheet_style {
	const char *delimiter; /* NULL for aligned text */
	size_t width;	       /* of that; 0 for any */
	const char *lead;      /* a cell before each row, or NULL */
};

void sheet_add_text_column(struct table *sheet, const char *title, bool is_grouping);
void sheet_add_real_column(struct table *sheet, const char *title, const char *unit);
void sheet_add_blank_row(struct table *sheet);

/* By -sort-asc, -sort-desc and -limit, and then by -column. */
MUST_CHECK struct error *sheet_sort(struct vtune_line *line, struct table *sheet);
void sheet_choose_columns(struct vtune_line *line, struct table *sheet);

const char *sheet_real_text(double real, const char *unit, const struct sheet_style *style,
			    struct arena *arena);
void sheet_write_cell(FILE *out, const char *text, const struct sheet_style *style);
void sheet_write(FILE *out, const struct table *sheet, const struct sheet_style *style);
