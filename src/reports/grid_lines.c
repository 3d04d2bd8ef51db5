#include "reports/grid_lines.h"

#include <math.h>

#include "base/text.h"
#include "reports/batches.h"

enum {
	HOT_PERCENT = 20,
	WARM_PERCENT = 5,
};

static void put_bar(const struct grid *grid, double percent, struct buffer *line)
{
	static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	size_t length = (size_t)(MIN(percent, 100.0) / 100 * (double)grid->bar_width * 8 + 0.5);
	put_spaces(line, 1);
	if (length) {
		AUTO(buffer) struct buffer bar = {0};
		for (size_t i = 0; i < length / 8; i++)
			put_text(&bar, "█");
		put_text(&bar, eighths[length % 8]);
		display_put(grid->display, line,
			    percent >= HOT_PERCENT    ? TONE_HOT
			    : percent >= WARM_PERCENT ? TONE_WARM
						      : TONE_COOL,
			    buffer_text(&bar));
	}
	put_spaces(line, grid->bar_width - (length + 7) / 8);
}

static inline void put_shown(const struct grid *grid, enum tone tone,
			     const struct shown_text *shown, struct buffer *line)
{
	if (grid->display->has_colour)
		display_put(grid->display, line, tone, shown->text);
	else
		put_piece(line, shown->text, shown->size);
}

static inline void put_aligned(const struct grid *grid, enum column_type type, size_t width,
			       enum tone tone, const struct shown_text *shown, struct buffer *line)
{
	size_t padding = width - MIN(width, (size_t)shown->width);
	put_spaces(line, column_is_text(type) ? 0 : padding);
	put_shown(grid, tone, shown, line);
	put_spaces(line, column_is_text(type) ? padding : 0);
}

static const char *fitted(enum column_type type, const char *text, size_t width,
			  struct arena *arena)
{
	if (type == COLUMN_FUNCTION)
		return function_name_fitted(arena, text, width);
	return type == COLUMN_PATH ? text_cut(arena, text, 0, width - 1)
				   : text_cut(arena, text, width - 1, 0);
}

void grid_write_header(const struct grid *grid)
{
	AUTO(arena) struct arena arena = {0};
	AUTO(buffer) struct buffer line = {0};
	vector_each(laid, &grid->columns) {
		const struct column *column = grid_column_of(grid, laid);
		const char *title = text_cut(&arena, grid_title(column, &arena),
					     MAX(laid->width, (size_t)1) - 1, 0);
		put_spaces(&line, laid->gap);
		put_aligned(grid, column->type, laid->width, TONE_BOLD,
			    shown_text_of(&arena, title), &line);
		put_spaces(&line, grid_room_taken(grid, laid) - laid->gap - laid->width);
	}
	display_end_line(grid->display, &line);
}

/* Returns its cells. */
static const union cell *put_row(const struct grid *grid, struct cell_texts *texts, size_t row,
				 struct buffer *line)
{
	AUTO(arena) struct arena arena = {0};
	const union cell *cells = table_read_row(grid->table, row, &texts->row);
	vector_each(laid, &grid->columns) {
		const struct column *column = grid_column_of(grid, laid);
		const struct shown_text *shown = cell_text(texts, laid->index, cells[laid->index]);
		const struct shown_text *guide = grid_guide(grid, row, laid->index);
		if (grid_marks_as_rough(grid, cells, laid->index))
			shown = shown_text_of(&arena, arena_format(&arena, "~%s", shown->text));
		bool overflows = (guide ? guide->width : 0) + shown->width > laid->width;
		if (overflows && guide)
			guide = shown_text_of(&arena,
					      text_cut(&arena, guide->text, 0, laid->width / 2));
		size_t width = laid->width - MIN(laid->width, (size_t)(guide ? guide->width : 0));
		if (overflows && column_is_text(column->type))
			shown = shown_text_of(&arena,
					      fitted(column->type, shown->text, width, &arena));
		put_spaces(line, laid->gap);
		if (guide)
			put_shown(grid, TONE_DIM, guide, line);
		bool is_dim = column->is_detail || column->type == COLUMN_ADDRESS ||
			      column->type == COLUMN_NUMBER;
		put_aligned(grid, column->type, width, is_dim ? TONE_DIM : TONE_PLAIN, shown, line);
		if (laid->index == grid->table->lead && grid->bar_width)
			put_bar(grid, fabs(cells[laid->index].percent), line);
	}
	return cells;
}

void grid_write_row(const struct grid *grid, size_t row)
{
	AUTO(buffer) struct buffer line = {0};
	put_row(grid, &grid->workers[0].texts, row, &line);
	display_end_line(grid->display, &line);
}

static void put_remark(const struct grid *grid, enum tone tone, const char *text,
		       struct buffer *line)
{
	AUTO(arena) struct arena arena = {0};
	size_t indent = GAP_BETWEEN_COLUMNS;
	vector_each(laid, &grid->columns)
		indent += column_is_amount(grid_column_of(grid, laid)->type)
				  ? grid_room_taken(grid, laid)
				  : 0;
	indent = MIN(indent, grid->display->width - NARROWEST_NAME);
	put_spaces(line, indent);
	display_put(grid->display, line, tone,
		    text_cut(&arena, text_printable(&arena, text),
			     grid->display->width - indent - 1, 0));
}

void grid_write_remark(const struct grid *grid, enum tone tone, const char *text)
{
	AUTO(buffer) struct buffer line = {0};
	put_remark(grid, tone, text, &line);
	display_end_line(grid->display, &line);
}

struct grid_and_remarks {
	const struct grid *grid;
	size_t remarks;
};

static void put_lines_of_row(void *context, size_t worker, size_t row, struct buffer *text)
{
	const struct grid_and_remarks *both = context;
	const union cell *cells =
		put_row(both->grid, &both->grid->workers[worker].texts, row, text);
	put_line_end(text);
	if (both->remarks != NO_COLUMN && *cells[both->remarks].text) {
		AUTO_FREE char *remark = must_format("  %s", cells[both->remarks].text);
		put_remark(both->grid, TONE_DIM, remark, text);
		put_line_end(text);
	}
}

void grid_write_rows(const struct grid *grid, size_t remarks)
{
	batches_write(grid->display->out, grid->table, put_lines_of_row,
		      &(struct grid_and_remarks){grid, remarks});
}
