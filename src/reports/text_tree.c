#include "reports/grid.h"
#include "reports/text.h"

/* Deeper than this, indenting every call would leave no room for the names. */
enum {
	DEEPEST_FULLY_INDENTED = 12,
	MOST_GUIDES = 64
};

struct level {
	const char *rails; /* what the rows below a node start with */
	size_t rail_count;
};

static size_t depth_of(const struct table *table, size_t row)
{
	return table_row(table, row)[0].number;
}

static bool *find_later_siblings(const struct table *table, size_t deepest, struct arena *arena)
{
	bool *has_later_sibling = ARENA_NEW(arena, bool, table_row_count(table));
	bool *is_open = ARENA_NEW(arena, bool, deepest + 2);
	for (size_t row = table_row_count(table); row-- > 0;) {
		size_t depth = depth_of(table, row);
		has_later_sibling[row] = is_open[depth];
		is_open[depth] = true;
		is_open[depth + 1] = false;
	}
	return has_later_sibling;
}

static const char **draw_guides(const struct table *table, size_t deepest, struct arena *arena)
{
	const char **guides = ARENA_NEW(arena, const char *, table_row_count(table));
	const bool *has_later_sibling = find_later_siblings(table, deepest, arena);
	struct level *levels = ARENA_NEW(arena, struct level, deepest + 1);
	levels[0].rails = "";
	for (size_t row = 0; row < table_row_count(table); row++) {
		size_t depth = depth_of(table, row);
		guides[row] = "";
		if (!depth)
			continue;
		struct level parent = levels[depth - 1];
		bool is_only_child = depth_of(table, row - 1) < depth && !has_later_sibling[row];
		bool stays = (is_only_child && deepest > DEEPEST_FULLY_INDENTED) ||
			     parent.rail_count == MOST_GUIDES;
		guides[row] = arena_format(arena, "%s%s ", parent.rails,
					   has_later_sibling[row] ? "├"
					   : stays		  ? "↳"
								  : "└");
		levels[depth] =
			stays ? parent
			      : (struct level){arena_format(arena, "%s%s ", parent.rails,
							    has_later_sibling[row] ? "│" : " "),
					       parent.rail_count + 1};
	}
	return guides;
}

void text_write_tree(const struct display *display, const struct table *table)
{
	AUTO(arena) struct arena arena = {0};
	size_t deepest = 0;
	for (size_t row = 0; row < table_row_count(table); row++)
		deepest = MAX(deepest, depth_of(table, row));
	AUTO(grid)
	struct grid grid = {display, table, draw_guides(table, deepest, &arena),
			    .hides_zeros = true};
	grid_lay_out(&grid);
	grid_write_header(&grid);
	for (size_t row = 0; row < table_row_count(table); row++)
		grid_write_row(&grid, row);
	if (deepest > DEEPEST_FULLY_INDENTED)
		display_paragraph(display, TONE_DIM, "",
				  "↳ is one level below the row above it, without the indent.");
}
