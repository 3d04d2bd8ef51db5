#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "reports/grid_lines.h"
#include "reports/text.h"

enum {
	CONTEXT_LINES = 4,
	/* A listing this short is shown whole. */
	SCREENFUL = 50,
};

static union cell cell_at(const struct table *table, size_t row, const char *key)
{
	return table_row(table, row)[table_find_column(table, key)];
}

static bool has_same_text(const struct table *table, size_t row, size_t other, const char *key)
{
	return text_equal(cell_at(table, row, key).text, cell_at(table, other, key).text);
}

static bool is_near_samples(const struct table *table, size_t row)
{
	for (size_t near = row - MIN(row, (size_t)CONTEXT_LINES);
	     near <= row + CONTEXT_LINES && near < table_row_count(table); near++)
		if (table_row(table, near)[table->lead].percent > 0)
			return true;
	return false;
}

static void write_fold(const struct grid *grid, size_t *folded, const char *what)
{
	AUTO_FREE char *remark =
		must_format("… %zu %s%s without samples", *folded, what, *folded == 1 ? "" : "s");
	if (*folded)
		grid_write_remark(grid, TONE_DIM, remark);
	*folded = 0;
}

void text_write_source(const struct display *display, const struct table *table, bool shows_all)
{
	AUTO(grid) struct grid grid = {display, table, .hides_zeros = true};
	grid_lay_out(&grid);
	size_t folded = 0;
	for (size_t row = 0; row < table_row_count(table); row++) {
		bool starts_file = !row || !has_same_text(table, row, row - 1, "source_file");
		bool starts_stretch =
			starts_file || cell_at(table, row, "source_line").number !=
					       cell_at(table, row - 1, "source_line").number + 1;
		if (!starts_stretch && !shows_all && table_row_count(table) > SCREENFUL &&
		    !is_near_samples(table, row)) {
			folded++;
			continue;
		}
		write_fold(&grid, &folded, "line");
		if (starts_stretch && row)
			fputc('\n', display->out);
		if (starts_file) {
			AUTO(arena) struct arena arena = {0};
			display_line(
				display, TONE_COOL, "",
				text_cut(&arena,
					 text_printable(&arena,
							cell_at(table, row, "source_file").text),
					 0, display->width - 1));
			grid_write_header(&grid);
		}
		grid_write_row(&grid, row);
	}
	write_fold(&grid, &folded, "line");
}

static void write_source_of(const struct grid *grid, size_t row)
{
	const char *text = cell_at(grid->table, row, "source_text").text;
	uint64_t line = cell_at(grid->table, row, "source_line").number;
	AUTO_FREE char *remark = must_format(
		"%s:%" PRIu64 "  %s", path_base_name(cell_at(grid->table, row, "source_file").text),
		line, text + strspn(text, " \t"));
	if (line)
		grid_write_remark(grid, TONE_COOL, remark);
}

static void write_block_heading(const struct grid *grid, size_t row, bool names_function)
{
	AUTO(arena) struct arena arena = {0};
	const struct table *table = grid->table;
	double percent = cell_at(table, row, "block_percent").percent;
	const char *share =
		percent > 0 ? arena_format(&arena, ", %s", text_of_percent(&arena, percent)) : "";
	const char *tier = cell_at(table, row, "tier").text;
	tier = text_equal(tier, TIER_NATIVE) ? "" : tier;
	const char *owner =
		names_function
			? arena_format(&arena, ", in %s",
				       function_name_fitted(
					       &arena,
					       text_printable(&arena,
							      cell_at(table, row, "function").text),
					       grid->display->width / 2))
			: "";
	grid_write_remark(grid, TONE_BOLD,
			  arena_format(&arena, "Block %" PRIu64 "%s%s%s%s",
				       cell_at(table, row, "block").number, share, owner,
				       *tier ? ", " : "", tier));
}

void text_write_assembly(const struct display *display, const struct table *table, bool shows_all)
{
	static const char *const hidden[] = {"source_file", "source_line", NULL};
	AUTO(grid) struct grid grid = {display, table, .hidden_keys = hidden, .hides_zeros = true};
	grid_lay_out(&grid);
	grid_write_header(&grid);
	size_t folded = 0;
	for (size_t row = 0; row < table_row_count(table); row++) {
		bool starts_block = !row || cell_at(table, row, "block").number !=
						    cell_at(table, row - 1, "block").number;
		if (!shows_all && table_row_count(table) > SCREENFUL &&
		    cell_at(table, row, "block_percent").percent <= 0) {
			folded += starts_block;
			continue;
		}
		write_fold(&grid, &folded, "block");
		if (starts_block) {
			fputc('\n', display->out);
			write_block_heading(
				&grid, row,
				!text_equal(cell_at(table, row, "function").text, table->title));
		}
		if (starts_block ||
		    cell_at(table, row, "source_line").number !=
			    cell_at(table, row - 1, "source_line").number ||
		    !has_same_text(table, row, row - 1, "source_file"))
			write_source_of(&grid, row);
		grid_write_row(&grid, row);
	}
	write_fold(&grid, &folded, "block");
}
