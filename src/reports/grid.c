#include "reports/grid.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

enum {
	GAP = 2,
	BAR_WIDTH = 10,
	WIDEST_DETAIL = 24,
	/* Details give way to keep a name this wide, and the bar to keep it half as wide. */
	ROOMY_NAME = 36,
	NARROWEST_NAME = 6,
	HOT_PERCENT = 20,
	WARM_PERCENT = 5,
};

static const struct column *column_of(const struct grid *grid, const struct grid_column *laid)
{
	return &grid->table->columns.items[laid->index];
}

static const char *title_of(const struct column *column)
{
	if (column->type == COLUMN_PERCENT)
		return "";
	if (!text_ends_with(column->key, "_total") || !text_starts_with(column->title, "Total "))
		return column->title;
	return column->is_aside ? column->title + strlen("Total ") : "Total";
}

static const char *value_text(const struct grid *grid, const struct column *column, union cell cell,
			      struct arena *arena)
{
	if (column->is_signed)
		return signed_text(arena, cell.real, column->unit ?: UNIT_PERCENT);
	switch (column->type) {
	case COLUMN_REAL:
		return column->is_duration && isfinite(cell.real)
			       ? text_of_duration(arena, cell.real * NS_PER_SECOND)
			       : real_text(arena, cell.real, column->unit);
	case COLUMN_ADDRESS:
		return arena_format(arena, "%" PRIx64, cell.number);
	case COLUMN_NUMBER:
		return cell.number || !text_equal(column->key, "source_line")
			       ? arena_format(arena, "%" PRIu64, cell.number)
			       : "?";
	case COLUMN_COUNT:
		return cell.number || !grid->hides_zeros
			       ? count_text(arena, cell.number, column->unit)
			       : "";
	case COLUMN_TIME:
		if (column->is_duration && cell.number)
			return text_of_duration(arena, (double)cell.number);
		if (column->is_duration)
			return grid->hides_zeros ? "" : "-";
		return cell.number || !grid->hides_zeros
			       ? arena_format(arena, "%.*f s", grid->decimals,
					      ns_to_seconds(cell.number))
			       : "";
	case COLUMN_PERCENT:
		return cell.percent > 0 || !grid->hides_zeros ? text_of_percent(arena, cell.percent)
							      : "";
	default:
		return text_printable(arena, column->type == COLUMN_PATH && column->is_detail
						     ? path_base_name(cell.text)
						     : cell.text);
	}
}

/* Cells come again and again, and formatting takes many times as long as a look-up. */
static void learn_text(struct grid *grid, size_t column, union cell cell)
{
	if (!map_get(&grid->texts[column], cell.number))
		map_put_pointer(
			&grid->texts[column], cell.number,
			value_text(grid, &grid->table->columns.items[column], cell, &grid->arena));
}

static const char *cell_text(const struct grid *grid, size_t row, size_t column,
			     struct arena *arena)
{
	const struct table *table = grid->table;
	const char *text =
		map_get_pointer(&grid->texts[column], table_row(table, row)[column].number);
	return grid->has_rough_cells && table_cell_is_rough(table, row, column)
		       ? arena_format(arena, "~%s", text)
		       : text;
}

static const char *guide_of(const struct grid *grid, const struct grid_column *laid, size_t row)
{
	return grid->guides && laid->index == grid->guided_column ? grid->guides[row] : "";
}

static bool is_hidden(const struct grid *grid, const struct column *column)
{
	for (const char *const *key = grid->hidden_keys; key && *key; key++)
		if (text_equal(*key, column->key))
			return true;
	return column->is_hidden;
}

static void add_column(struct grid *grid, size_t index)
{
	const struct column *column = &grid->table->columns.items[index];
	struct grid_column laid = {index};
	bool has_amount = false;
	for (size_t row = 0; row < table_row_count(grid->table); row++) {
		AUTO(arena) struct arena arena = {0};
		learn_text(grid, index, table_row(grid->table, row)[index]);
		const char *text = cell_text(grid, row, index, &arena);
		has_amount |=
			column->type == COLUMN_REAL
				? *text != 0
				: column->is_aside && table_row(grid->table, row)[index].number;
		laid.width =
			MAX(laid.width, text_width(guide_of(grid, &laid, row)) + text_width(text));
	}
	if (column->is_aside ? !has_amount : !laid.width && column_is_text(column->type))
		return;
	AUTO(arena) struct arena arena = {0};
	laid.width = MAX(laid.width, text_width(text_printable(&arena, title_of(column))));
	if (column->is_detail)
		laid.width = MIN(laid.width, (size_t)WIDEST_DETAIL);
	vector_push(&grid->columns, laid);
}

static size_t gap_before(const struct grid *grid, const struct grid_column *laid)
{
	return laid == grid->columns.items		       ? 0
	       : column_of(grid, laid)->type == COLUMN_PERCENT ? 1
							       : GAP;
}

static size_t room_taken(const struct grid *grid, const struct grid_column *laid)
{
	return gap_before(grid, laid) + laid->width +
	       (laid->index == grid->table->lead && grid->bar_width ? 1 + grid->bar_width : 0);
}

/* With no text wider than `widest`. */
static size_t total_width(const struct grid *grid, size_t widest)
{
	size_t total = 0;
	vector_each(laid, &grid->columns)
		total += room_taken(grid, laid) -
			 (column_is_text(column_of(grid, laid)->type) && laid->width > widest
				  ? laid->width - widest
				  : 0);
	return total;
}

static bool drop_last(struct grid *grid, bool (*is_expendable)(const struct grid *, size_t index))
{
	for (size_t i = grid->columns.count; i-- > 0;) {
		if (is_expendable(grid, grid->columns.items[i].index)) {
			memmove(&grid->columns.items[i], &grid->columns.items[i + 1],
				(--grid->columns.count - i) * sizeof(*grid->columns.items));
			return true;
		}
	}
	return false;
}

static bool is_detail(const struct grid *grid, size_t index)
{
	return grid->table->columns.items[index].is_detail;
}

static bool is_minor_percent(const struct grid *grid, size_t index)
{
	return grid->table->columns.items[index].type == COLUMN_PERCENT &&
	       index != grid->table->lead;
}

static bool is_minor_amount(const struct grid *grid, size_t index)
{
	return column_is_amount(grid->table->columns.items[index].type) &&
	       index != grid->table->lead && index + 1 != grid->table->lead;
}

static void fit(struct grid *grid)
{
	size_t width = grid->display->width;
	size_t roomy = MAX((size_t)ROOMY_NAME, width * 2 / 5);
	while (total_width(grid, width) > width && drop_last(grid, is_minor_percent))
		continue;
	while (total_width(grid, roomy) > width && drop_last(grid, is_detail))
		continue;
	if (total_width(grid, ROOMY_NAME * 2 / 3) > width)
		grid->bar_width = 0;
	while (total_width(grid, ROOMY_NAME / 2) > width && drop_last(grid, is_minor_amount))
		continue;
	size_t widest = width;
	while (widest > NARROWEST_NAME && total_width(grid, widest) > width)
		widest--;
	vector_each(laid, &grid->columns)
		if (column_is_text(column_of(grid, laid)->type))
			laid->width = MIN(laid->width, widest);
}

/* Enough that no time which was measured reads as zero. */
static int decimals_needed(const struct table *table)
{
	vector_each(column, &table->columns) {
		if (column->type != COLUMN_TIME || column->is_duration)
			continue;
		for (size_t i = column - table->columns.items; i < table->cells.count;
		     i += table->columns.count)
			if (table->cells.items[i].number &&
			    table->cells.items[i].number < NS_PER_MS / 2)
				return 5;
	}
	return 3;
}

void grid_lay_out(struct grid *grid)
{
	const struct table *table = grid->table;
	grid->decimals = decimals_needed(table);
	grid->bar_width = BAR_WIDTH;
	grid->has_rough_cells = table_find_column(table, COLUMN_OF_ROUGH_KEYS) != NO_COLUMN;
	grid->texts = ARENA_NEW(&grid->arena, struct map, table->columns.count);
	grid->guided_column = table_find_column(table, "function");
	for (size_t i = 0; i < table->columns.count && grid->guided_column == NO_COLUMN; i++)
		if (column_is_text(table->columns.items[i].type) &&
		    !table->columns.items[i].is_hidden)
			grid->guided_column = i;
	for (int turn = 0; turn < 3; turn++) {
		vector_each(column, &table->columns)
			if (turn == (column_is_amount(column->type) ? column->is_aside : 2) &&
			    !is_hidden(grid, column))
				add_column(grid, column - table->columns.items);
	}
	fit(grid);
}

void grid_deinit(struct grid *grid)
{
	for (size_t i = 0; grid->texts && i < grid->table->columns.count; i++)
		map_deinit(&grid->texts[i]);
	vector_free(&grid->columns);
	arena_deinit(&grid->arena);
}

static void put_bar(const struct grid *grid, double percent, struct buffer *line)
{
	static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
	size_t length = (size_t)(MIN(percent, 100.0) / 100 * (double)grid->bar_width * 8 + 0.5);
	AUTO(buffer) struct buffer bar = {0};
	for (size_t i = 0; i < length / 8; i++)
		put_text(&bar, "█");
	put_text(&bar, eighths[length % 8]);
	put_u8(line, ' ');
	display_put(grid->display, line,
		    percent >= HOT_PERCENT    ? TONE_HOT
		    : percent >= WARM_PERCENT ? TONE_WARM
					      : TONE_COOL,
		    buffer_text(&bar));
	put_spaces(line, grid->bar_width - (length + 7) / 8);
}

static void put_aligned(const struct grid *grid, enum column_type type, size_t width,
			enum tone tone, const char *text, struct buffer *line)
{
	size_t padding = width - MIN(width, text_width(text));
	put_spaces(line, column_is_text(type) ? 0 : padding);
	display_put(grid->display, line, tone, text);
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
		const struct column *column = column_of(grid, laid);
		put_spaces(&line, gap_before(grid, laid));
		put_aligned(grid, column->type, laid->width, TONE_BOLD,
			    text_cut(&arena, text_printable(&arena, title_of(column)),
				     MAX(laid->width, (size_t)1) - 1, 0),
			    &line);
		put_spaces(&line, room_taken(grid, laid) - gap_before(grid, laid) - laid->width);
	}
	display_end_line(grid->display, &line);
}

void grid_write_row(const struct grid *grid, size_t row)
{
	AUTO(arena) struct arena arena = {0};
	AUTO(buffer) struct buffer line = {0};
	const union cell *cells = table_row(grid->table, row);
	vector_each(laid, &grid->columns) {
		const struct column *column = column_of(grid, laid);
		const char *text = cell_text(grid, row, laid->index, &arena);
		const char *guide = guide_of(grid, laid, row);
		size_t guide_width = text_width(guide), width = laid->width - guide_width;
		if (guide_width + text_width(text) > laid->width) {
			guide = text_cut(&arena, guide, 0, laid->width / 2);
			width = laid->width - MIN(laid->width, text_width(guide));
			if (column_is_text(column->type))
				text = fitted(column->type, text, width, &arena);
		}
		put_spaces(&line, gap_before(grid, laid));
		display_put(grid->display, &line, TONE_DIM, guide);
		bool is_dim = column->is_detail || column->type == COLUMN_ADDRESS ||
			      column->type == COLUMN_NUMBER;
		put_aligned(grid, column->type, width, is_dim ? TONE_DIM : TONE_PLAIN, text, &line);
		if (laid->index == grid->table->lead && grid->bar_width)
			put_bar(grid, fabs(cells[laid->index].percent), &line);
	}
	display_end_line(grid->display, &line);
}

void grid_write_remark(const struct grid *grid, enum tone tone, const char *text)
{
	AUTO(arena) struct arena arena = {0};
	AUTO(buffer) struct buffer line = {0};
	size_t indent = GAP;
	vector_each(laid, &grid->columns)
		indent +=
			column_is_amount(column_of(grid, laid)->type) ? room_taken(grid, laid) : 0;
	indent = MIN(indent, grid->display->width - NARROWEST_NAME);
	put_spaces(&line, indent);
	display_put(grid->display, &line, tone,
		    text_cut(&arena, text_printable(&arena, text),
			     grid->display->width - indent - 1, 0));
	display_end_line(grid->display, &line);
}
