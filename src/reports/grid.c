#include "reports/grid.h"

#include "base/clock.h"
#include "base/text.h"
#include "reports/batches.h"

enum {
	WIDEST_DETAIL = 24,
	/* Details give way to keep a name this wide, and the bar to keep it half as wide. */
	ROOMY_NAME = 36,
	USUAL_DECIMALS = 3,
	MORE_DECIMALS = 5,
};

const char *grid_title(const struct column *column, struct arena *arena)
{
	if (column->type == COLUMN_PERCENT)
		return "";
	if (!text_ends_with(column->key, "_total") || !text_starts_with(column->title, "Total "))
		return text_printable(arena, column->title);
	return column->is_aside ? text_printable(arena, column->title + strlen("Total ")) : "Total";
}

static bool is_hidden(const struct grid *grid, const struct column *column)
{
	for (const char *const *key = grid->hidden_keys; key && *key; key++)
		if (text_equal(*key, column->key))
			return true;
	return column->is_hidden;
}

/* No time that was measured may read as zero. */
static bool needs_more_decimals(const struct table *table, const union cell *cells)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (table->columns.items[i].type == COLUMN_TIME &&
		    !table->columns.items[i].is_duration && cells[i].number &&
		    cells[i].number < NS_PER_MS / 2)
			return true;
	return false;
}

static void measure_row(void *context, size_t number, size_t row, struct buffer *unused)
{
	(void)unused;
	const struct grid *grid = context;
	struct grid_worker *worker = &grid->workers[number];
	if (worker->needs_more_decimals)
		return;
	const union cell *cells = table_read_row(grid->table, row, &worker->texts.row);
	worker->needs_more_decimals =
		worker->texts.decimals == USUAL_DECIMALS && needs_more_decimals(grid->table, cells);
	vector_each(laid, &worker->measured) {
		const struct column *column = grid_column_of(grid, laid);
		const struct shown_text *guide = grid_guide(grid, row, laid->index);
		size_t width = cell_text(&worker->texts, laid->index, cells[laid->index])->width +
			       grid_marks_as_rough(grid, cells, laid->index);
		laid->has_amount |=
			column->type == COLUMN_REAL ? width > 0 : cells[laid->index].number > 0;
		laid->width = MAX(laid->width, width + (guide ? guide->width : 0));
	}
}

static void dismiss_workers(struct grid *grid)
{
	for (size_t i = 0; grid->workers && i < MOST_WORKERS; i++) {
		cell_texts_deinit(&grid->workers[i].texts);
		vector_free(&grid->workers[i].measured);
	}
	free(grid->workers);
}

/* Returns whether the decimals are enough. */
static bool measure(struct grid *grid, int decimals)
{
	dismiss_workers(grid);
	grid->workers = must_calloc(MOST_WORKERS, sizeof(*grid->workers));
	for (size_t i = 0; i < MOST_WORKERS; i++) {
		grid->workers[i].texts =
			(struct cell_texts){grid->table, grid->hides_zeros, decimals};
		vector_each(laid, &grid->columns)
			vector_push(&grid->workers[i].measured, *laid);
	}
	batches_visit(grid->table, measure_row, grid);
	for (size_t i = 0; i < MOST_WORKERS; i++)
		if (grid->workers[i].needs_more_decimals)
			return false;
	return true;
}

static void set_gaps(struct grid *grid)
{
	vector_each(laid, &grid->columns)
		laid->gap = laid == grid->columns.items ? 0
			    : grid_column_of(grid, laid)->type == COLUMN_PERCENT
				    ? 1
				    : GAP_BETWEEN_COLUMNS;
}

static void keep_filled_columns(struct grid *grid)
{
	AUTO(arena) struct arena arena = {0};
	size_t kept = 0;
	for (size_t i = 0; i < grid->columns.count; i++) {
		struct grid_column laid = grid->columns.items[i];
		for (size_t worker = 0; worker < MOST_WORKERS; worker++) {
			laid.width = MAX(laid.width, grid->workers[worker].measured.items[i].width);
			laid.has_amount |= grid->workers[worker].measured.items[i].has_amount;
		}
		const struct column *column = grid_column_of(grid, &laid);
		if (column->is_aside ? !laid.has_amount
				     : !laid.width && column_is_text(column->type))
			continue;
		laid.width = MAX(laid.width, text_width(grid_title(column, &arena)));
		if (column->is_detail)
			laid.width = MIN(laid.width, (size_t)WIDEST_DETAIL);
		grid->columns.items[kept++] = laid;
	}
	grid->columns.count = kept;
	set_gaps(grid);
}

size_t grid_room_taken(const struct grid *grid, const struct grid_column *laid)
{
	return laid->gap + laid->width +
	       (laid->index == grid->table->lead && grid->bar_width ? 1 + grid->bar_width : 0);
}

/* With no text wider than `widest`. */
static size_t total_width(const struct grid *grid, size_t widest)
{
	size_t total = 0;
	vector_each(laid, &grid->columns)
		total += grid_room_taken(grid, laid) -
			 (column_is_text(grid_column_of(grid, laid)->type) && laid->width > widest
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
			set_gaps(grid);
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
		if (column_is_text(grid_column_of(grid, laid)->type))
			laid->width = MIN(laid->width, widest);
}

void grid_lay_out(struct grid *grid)
{
	const struct table *table = grid->table;
	grid->bar_width = BAR_WIDTH;
	grid->has_rough_cells = table_find_column(table, COLUMN_OF_ROUGH_KEYS) != NO_COLUMN;
	grid->guided_column = table_find_column(table, "function");
	for (size_t i = 0; i < table->columns.count && grid->guided_column == NO_COLUMN; i++)
		if (column_is_text(table->columns.items[i].type) &&
		    !table->columns.items[i].is_hidden)
			grid->guided_column = i;
	for (int turn = 0; turn < 3; turn++) {
		vector_each(column, &table->columns)
			if (turn == (column_is_amount(column->type) ? column->is_aside : 2) &&
			    !is_hidden(grid, column))
				vector_push(&grid->columns,
					    (struct grid_column){column - table->columns.items});
	}
	if (!measure(grid, USUAL_DECIMALS))
		measure(grid, MORE_DECIMALS);
	keep_filled_columns(grid);
	fit(grid);
}

void grid_deinit(struct grid *grid)
{
	dismiss_workers(grid);
	vector_free(&grid->columns);
}
