#include "base/text.h"
#include "reports/grid_lines.h"
#include "reports/text.h"

void text_write_flat(const struct display *display, const struct table *table)
{
	AUTO(grid) struct grid grid = {display, table};
	grid_lay_out(&grid);
	grid_write_header(&grid);
	grid_write_rows(&grid, table_find_column(table, "tiers"));
}

static void write_relations(const struct display *display, const struct table *table)
{
	static const struct {
		const char *relation, *heading;
	} sections[] = {{"caller", "Called from"}, {"self", "The function"}, {"callee", "Calls"}};
	AUTO(grid) struct grid grid = {display, table};
	grid_lay_out(&grid);
	grid_write_header(&grid);
	size_t relation = table_find_column(table, "relation"), row = 0;
	array_each(section, sections) {
		size_t first = row;
		for (; row < table_row_count(table) &&
		       text_equal(table_row(table, row)[relation].text, section->relation);
		     row++) {
			if (row == first) {
				fputc('\n', display->out);
				display_line(display, TONE_COOL, "", section->heading);
			}
			grid_write_row(&grid, row);
		}
	}
}

static void write_rows(const struct display *display, const struct table *table, bool shows_all)
{
	switch (table->shape) {
	case TABLE_FLAT:
		text_write_flat(display, table);
		break;
	case TABLE_TREE:
		text_write_tree(display, table);
		break;
	case TABLE_RELATIONS:
		write_relations(display, table);
		break;
	case TABLE_SOURCE:
		text_write_source(display, table, shows_all);
		break;
	case TABLE_OVER_TIME:
		text_write_over_time(display, table);
		break;
	case TABLE_ASSEMBLY:
		text_write_assembly(display, table, shows_all);
		break;
	}
}

void text_explain_roughness(const struct display *display, const struct table *table)
{
	if (table_find_column(table, COLUMN_OF_ROUGH_KEYS) == NO_COLUMN)
		return;
	AUTO(table) struct table scratch = {0};
	for (size_t row = 0; row < table_row_count(table); row++) {
		const union cell *cells = table_read_row(table, row, &scratch);
		for (size_t column = 0; column < table->columns.count; column++) {
			if (!table->columns.items[column].is_hidden &&
			    table_cell_is_rough(table, cells, column)) {
				display_paragraph(display, TONE_DIM, "", "~ rests on few samples.");
				return;
			}
		}
	}
}

void text_write_table(const struct display *display, const struct table *table, bool shows_all)
{
	AUTO(arena) struct arena arena = {0};
	if (table->title) {
		display_line(display, TONE_BOLD, "",
			     function_name_fitted(&arena, text_printable(&arena, table->title),
						  display->width));
		fputc('\n', display->out);
	}
	if (table_row_count(table))
		write_rows(display, table, shows_all);
	text_explain_roughness(display, table);
	if (table->omits_further_rows)
		display_paragraph(display, TONE_DIM, "", "… and more; --limit 0 shows all.");
	else if (table->rows_omitted)
		display_paragraph(display, TONE_DIM, "",
				  arena_format(&arena, "… and %s more; --limit 0 shows all.",
					       text_of_count(&arena, table->rows_omitted)));
	if (table->notes.count && table_row_count(table))
		fputc('\n', display->out);
	vector_each(note, &table->notes)
		display_paragraph(display, TONE_PLAIN, "Note: ", *note);
}
