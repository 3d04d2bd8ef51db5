#include "reports/grid_lines.h"
#include "reports/text.h"

/* Deeper than this, indenting every call would leave no room for the names. */
enum {
	DEEPEST_FULLY_INDENTED = 12,
	MOST_GUIDES = 64
};

enum branch {
	BRANCH_WITH_LATER_SIBLING,
	BRANCH_UNINDENTED,
	BRANCH_LAST,
	BRANCH_COUNT
};

/* What the rows below a node start with. Few differ, so each is drawn once. */
struct rails {
	const char *text;
	size_t count;
	const struct shown_text *guides[BRANCH_COUNT];
	struct rails *below[BRANCH_COUNT];
};

static void draw_branch(struct rails *rails, enum branch branch, struct arena *arena)
{
	static const char *const marks[] = {"├", "↳", "└"};
	rails->guides[branch] =
		shown_text_of(arena, arena_format(arena, "%s%s ", rails->text, marks[branch]));
	rails->below[branch] = rails;
	if (branch == BRANCH_UNINDENTED || rails->count == MOST_GUIDES)
		return;
	rails->below[branch] = ARENA_NEW(arena, struct rails, 1);
	*rails->below[branch] = (struct rails){
		arena_format(arena, "%s%s ", rails->text, branch == BRANCH_LAST ? " " : "│"),
		rails->count + 1};
}

static bool *find_later_siblings(const id_list *depths, size_t deepest, struct arena *arena)
{
	bool *has_later_sibling = ARENA_NEW(arena, bool, depths->count);
	bool *is_open = ARENA_NEW(arena, bool, deepest + 2);
	for (size_t row = depths->count; row-- > 0;) {
		size_t depth = depths->items[row];
		has_later_sibling[row] = is_open[depth];
		is_open[depth] = true;
		is_open[depth + 1] = false;
	}
	return has_later_sibling;
}

static const struct shown_text **draw_guides(const id_list *depths, size_t deepest,
					     struct arena *arena)
{
	const struct shown_text **guides =
		ARENA_NEW(arena, const struct shown_text *, depths->count);
	const bool *has_later_sibling = find_later_siblings(depths, deepest, arena);
	struct rails **levels = ARENA_NEW(arena, struct rails *, deepest + 1), none = {""};
	levels[0] = &none;
	for (size_t row = 0; row < depths->count; row++) {
		size_t depth = depths->items[row];
		if (!depth)
			continue;
		struct rails *parent = levels[depth - 1];
		bool is_first_child = depths->items[row - 1] < depth;
		bool stays = (is_first_child && deepest > DEEPEST_FULLY_INDENTED) ||
			     parent->count == MOST_GUIDES;
		enum branch branch = has_later_sibling[row] ? BRANCH_WITH_LATER_SIBLING
				     : stays		    ? BRANCH_UNINDENTED
							    : BRANCH_LAST;
		if (!parent->guides[branch])
			draw_branch(parent, branch, arena);
		guides[row] = parent->guides[branch];
		levels[depth] = parent->below[branch];
	}
	return guides;
}

void text_write_tree(const struct display *display, const struct table *table)
{
	AUTO(arena) struct arena arena = {0};
	size_t deepest = 0;
	AUTO_VECTOR id_list depths = {0};
	for (size_t row = 0; row < table_row_count(table); row++) {
		vector_push(&depths, table_depth_of_row(table, row));
		deepest = MAX(deepest, (size_t)depths.items[row]);
	}
	AUTO(grid)
	struct grid grid = {display, table, draw_guides(&depths, deepest, &arena),
			    .hides_zeros = true};
	grid_lay_out(&grid);
	grid_write_header(&grid);
	grid_write_rows(&grid, NO_COLUMN);
	if (deepest > DEEPEST_FULLY_INDENTED)
		display_paragraph(display, TONE_DIM, "",
				  "↳ is one level below the row above it, without the indent.");
}
