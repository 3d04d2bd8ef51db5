#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "query/lanes.h"
#include "reports/text.h"

enum {
	TITLE_WIDTH = 24,
	FIGURE_WIDTH = 11,
	NARROWEST_CHART = 8,
	START_COLUMN = 0,
	DURATION_COLUMN,
	FIRST_CHARTED_COLUMN,
};

struct chart {
	const struct table *table;
	size_t column;
	const char *unit;
};

static double seconds_at(const struct table *table, size_t row, size_t column)
{
	return ns_to_seconds(table_row(table, row)[column].number);
}

/* NAN if none of the rows has a value. */
static double mean_rate(const struct chart *chart, size_t first, size_t end)
{
	const struct column *column = &chart->table->columns.items[chart->column];
	double sum = 0, seconds = 0;
	for (size_t row = first; row < end; row++) {
		double duration = seconds_at(chart->table, row, DURATION_COLUMN);
		double value = column->type == COLUMN_TIME
				       ? seconds_at(chart->table, row, chart->column)
				       : table_row(chart->table, row)[chart->column].real;
		if (isnan(value))
			continue;
		sum += rate_of(chart->unit, column->is_level, value, duration) * duration;
		seconds += duration;
	}
	return seconds > 0 ? sum / seconds : NAN;
}

static void put_right(struct buffer *line, const char *text, size_t width)
{
	put_spaces(line, width - MIN(width, text_width(text)));
	put_text(line, text);
}

/* Returns false, and writes nothing, if it is 0 throughout. */
static bool write_chart(const struct display *display, const struct chart *chart, size_t width)
{
	static const char *const heights[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
	const struct column *column = &chart->table->columns.items[chart->column];
	size_t rows = table_row_count(chart->table);
	AUTO(arena) struct arena arena = {0};
	double *rates = ARENA_NEW(&arena, double, width), peak = NAN, least = 0;
	for (size_t i = 0; i < width; i++) {
		rates[i] = mean_rate(chart, i * rows / width, (i + 1) * rows / width);
		peak = fmax(peak, rates[i]);
		least = fmin(least, rates[i]);
	}
	if (isnan(peak) || (peak == 0 && least == 0))
		return false;
	AUTO(buffer) struct buffer line = {0}, bars = {0};
	const char *title =
		text_cut(&arena, text_printable(&arena, column->title), TITLE_WIDTH - 1, 0);
	const char *unit = text_printable(&arena, rate_unit(chart->unit, column->is_level, &arena));
	put_text(&line, title);
	put_right(&line, real_text(&arena, mean_rate(chart, 0, rows), unit),
		  TITLE_WIDTH + FIGURE_WIDTH - text_width(title));
	put_right(&line, real_text(&arena, peak, unit), FIGURE_WIDTH);
	put_spaces(&line, 2);
	for (size_t i = 0; i < width; i++)
		put_text(&bars, isnan(rates[i]) ? " "
				: rates[i] <= 0
					? "·"
					: heights[MIN((size_t)(rates[i] / peak * 8), (size_t)7)]);
	display_put(display, &line, TONE_COOL, buffer_text(&bars));
	display_end_line(display, &line);
	return true;
}

void text_write_over_time(const struct display *display, const struct table *table)
{
	size_t rows = table_row_count(table), taken = TITLE_WIDTH + 2 * FIGURE_WIDTH + 2;
	size_t width = MIN(rows, MAX(display->width, taken + NARROWEST_CHART) - taken);
	AUTO(arena) struct arena arena = {0};
	display_line(display, TONE_BOLD, "",
		     arena_format(&arena, "%*s%*s  %.3f s to %.3f s", TITLE_WIDTH + FIGURE_WIDTH,
				  "Mean", FIGURE_WIDTH, "Peak", seconds_at(table, 0, START_COLUMN),
				  seconds_at(table, rows - 1, START_COLUMN) +
					  seconds_at(table, rows - 1, DURATION_COLUMN)));
	AUTO(buffer) struct buffer still = {0};
	for (size_t i = FIRST_CHARTED_COLUMN; i < table->columns.count; i++) {
		const struct column *column = &table->columns.items[i];
		struct chart chart = {table, i,
				      column->type == COLUMN_TIME ? UNIT_SECONDS : column->unit};
		if (column->type != COLUMN_PERCENT && !write_chart(display, &chart, width))
			put_format(&still, "%s%s",
				   still.count ? "; " : "Zero throughout: ", column->title);
	}
	fputc('\n', display->out);
	if (table->columns.items[table->lead].type == COLUMN_PERCENT)
		display_paragraph(display, TONE_DIM, "",
				  "100% is one CPU, or one thread, all the time.");
	if (still.count)
		display_paragraph(display, TONE_DIM, "", buffer_text(&still));
}
