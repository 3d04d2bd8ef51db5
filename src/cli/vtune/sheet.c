#include "cli/vtune/sheet.h"

#include <math.h>

#include "base/text.h"
#include "reports/csv.h"
#include "reports/display.h"

enum {
	GAP = 2,
	NARROWEST_NAME = 12,
};

void sheet_add_text_column(struct table *sheet, const char *title, bool is_grouping)
{
	table_add_column(sheet,
			 (struct column){title, title, COLUMN_TEXT, .is_aside = !is_grouping});
}

void sheet_add_real_column(struct table *sheet, const char *title, const char *unit)
{
	bool is_whole = text_ends_with(title, ":Self") || text_ends_with(title, ":Total");
	table_add_column(
		sheet,
		(struct column){is_whole ? title : arena_format(&sheet->arena, "%s:Self", title),
				title, COLUMN_REAL, .is_aside = true, .unit = unit});
}

void sheet_add_blank_row(struct table *sheet)
{
	vector_each(column, &sheet->columns)
		vector_push(&sheet->cells, column->type == COLUMN_REAL ? (union cell){.real = NAN}
								       : (union cell){""});
}

static struct error *find_sort_column(const struct table *sheet, const char *typed, size_t *index)
{
	AUTO(buffer) struct buffer titles = {0};
	for (int is_loose = 0; is_loose < 2; is_loose++) {
		vector_each(column, &sheet->columns) {
			*index = column - sheet->columns.items;
			if (is_loose ? strcasestr(column->key, typed) != NULL
				     : !strcasecmp(column->title, typed) ||
					       !strcasecmp(column->key, typed))
				return NULL;
			if (is_loose)
				put_format(&titles, "%s%s", titles.count ? ", " : "",
					   column->title);
		}
	}
	return error_remedy(error_new("this report has no column '%s' to sort by", typed),
			    "it has: %s", buffer_text(&titles));
}

struct sort_key {
	size_t column;
	int direction;
};

struct order {
	const struct table *sheet;
	VECTOR(struct sort_key) keys;
};

static int in_order(const void *left, const void *right, void *context)
{
	const struct order *order = context;
	const union cell *a = *(const union cell *const *)left,
			 *b = *(const union cell *const *)right;
	vector_each(key, &order->keys) {
		enum column_type type = order->sheet->columns.items[key->column].type;
		int ascent = table_compare_cells(type, a[key->column], b[key->column]) *
			     (type == COLUMN_REAL ? -1 : 1);
		if (ascent)
			return ascent * key->direction;
	}
	return COMPARE(a, b);
}

static void reorder(struct table *sheet, const struct order *order)
{
	size_t count = table_row_count(sheet), width = sheet->columns.count;
	AUTO_FREE union cell *cells =
		must_copy(sheet->cells.items, sheet->cells.count * sizeof(*cells));
	AUTO_FREE const union cell **rows = must_calloc(count, sizeof(*rows));
	for (size_t row = 0; row < count; row++)
		rows[row] = cells + row * width;
	qsort_r(rows, count, sizeof(*rows), in_order, (void *)order);
	for (size_t row = 0; row < count; row++)
		memcpy(sheet->cells.items + row * width, rows[row], width * sizeof(*cells));
}

static struct error *read_order(struct vtune_line *line, struct order *order)
{
	vector_each(option, &line->arguments.options) {
		bool is_ascending = text_equal(option->spec->name, "sort-asc");
		char *rest = is_ascending || text_equal(option->spec->name, "sort-desc")
				     ? arena_strdup(&line->arena, option->value)
				     : NULL;
		while (rest) {
			struct sort_key *key = vector_push(
				&order->keys, (struct sort_key){0, is_ascending ? 1 : -1});
			TRY(find_sort_column(order->sheet, strsep(&rest, ","), &key->column));
		}
	}
	if (order->keys.count && order->sheet->shape != TABLE_FLAT)
		return error_remedy(
			error_new("attune cannot honour -sort-asc or -sort-desc for this report"),
			"leave it out; the heaviest come first");
	return NULL;
}

struct error *sheet_sort(struct vtune_line *line, struct table *sheet)
{
	struct order order = {sheet};
	size_t limit = 0;
	struct error *error =
		read_order(line, &order) ?: option_count(&line->arguments, "limit", &limit);
	if (!error && order.keys.count && sheet->cells.count)
		reorder(sheet, &order);
	vector_free(&order.keys);
	/* Half a call graph would refer to rows that it does not have. */
	if (sheet->shape != TABLE_RELATIONS)
		table_limit(sheet, limit);
	return error;
}

void sheet_choose_columns(struct vtune_line *line, struct table *sheet)
{
	AUTO_VECTOR text_list wanted = {0};
	vtune_list(line, "column", &wanted);
	vector_each(column, &sheet->columns)
		column->is_hidden = wanted.count && column->is_aside;
	vector_each(text, &wanted) {
		bool is_met = false;
		vector_each(column, &sheet->columns) {
			bool matches = strcasestr(column->key, *text) != NULL;
			column->is_hidden &= !matches;
			is_met |= matches;
		}
		if (!is_met)
			vtune_note(line, "There is no column like '%s'; -column=? lists them.",
				   *text);
	}
}

const char *sheet_real_text(double real, const char *unit, const struct sheet_style *style,
			    struct arena *arena)
{
	if (!isfinite(real))
		return "";
	if (text_equal(unit, UNIT_OF_COUNT))
		return style->delimiter || real < 0 ? arena_format(arena, "%.0f", real)
						    : text_of_count(arena, (uint64_t)(real + 0.5));
	if (style->delimiter || text_equal(unit, UNIT_OF_GPROF))
		return real != 0 ? arena_format(arena, "%.*f", style->delimiter ? 6 : 3, real)
				 : "0.0";
	if (text_equal(unit, UNIT_PERCENT))
		return arena_format(arena, "%.1f%%", real);
	return real != 0 || !*unit ? arena_format(arena, "%.3f%s", real, unit) : "0s";
}

void sheet_write_cell(FILE *out, const char *text, const struct sheet_style *style)
{
	AUTO(arena) struct arena arena = {0};
	size_t indent = strspn(text, " ");
	fprintf(out, "%*s", (int)indent, "");
	csv_write_text(out, text_printable(&arena, text + indent), style->delimiter);
}

static const char *text_at(const struct table *sheet, size_t index, const struct sheet_style *style,
			   struct arena *arena)
{
	const struct column *column = &sheet->columns.items[index % sheet->columns.count];
	if (index < sheet->columns.count)
		return text_printable(arena, column->title);
	union cell cell = sheet->cells.items[index - sheet->columns.count];
	return column->type == COLUMN_REAL ? sheet_real_text(cell.real, column->unit, style, arena)
					   : text_printable(arena, cell.text);
}

static void write_delimited(FILE *out, const struct table *sheet, const struct sheet_style *style)
{
	size_t width = sheet->columns.count;
	for (size_t first = 0; first < width + sheet->cells.count; first += width) {
		AUTO(arena) struct arena arena = {0};
		const char *gap = style->lead ? style->delimiter : "";
		fputs(style->lead ?: "", out);
		for (size_t i = 0; i < width; i++) {
			if (sheet->columns.items[i].is_hidden)
				continue;
			const char *text = text_at(sheet, first + i, style, &arena);
			fputs(gap, out);
			gap = style->delimiter;
			if (first && sheet->columns.items[i].type == COLUMN_REAL)
				fputs(text, out);
			else
				sheet_write_cell(out, text, style);
		}
		fputc('\n', out);
	}
}

static size_t *measure(const struct table *sheet, const struct sheet_style *style)
{
	size_t count = sheet->columns.count, total = 0;
	size_t *widths = must_calloc(count, sizeof(*widths));
	for (size_t i = 0; i < count + sheet->cells.count; i++) {
		AUTO(arena) struct arena arena = {0};
		if (!sheet->columns.items[i % count].is_hidden)
			widths[i % count] = MAX(widths[i % count],
						text_width(text_at(sheet, i, style, &arena)));
	}
	for (size_t i = 0; i < count; i++)
		total += widths[i] ? widths[i] + GAP : 0;
	for (; style->width && total > style->width + GAP; total--) {
		size_t *widest = NULL;
		for (size_t i = 0; i < count; i++)
			if (sheet->columns.items[i].type != COLUMN_REAL &&
			    widths[i] > (widest ? *widest : NARROWEST_NAME))
				widest = &widths[i];
		if (!widest)
			break;
		--*widest;
	}
	return widths;
}

static void put_aligned(struct buffer *line, const char *text, size_t width, bool is_right)
{
	AUTO(arena) struct arena arena = {0};
	text = text_width(text) > width ? text_cut(&arena, text, width - 1, 0) : text;
	size_t spare = width - MIN(text_width(text), width);
	put_spaces(line, (line->count ? GAP : 0) + (is_right ? spare : 0));
	put_text(line, text);
	put_spaces(line, is_right ? 0 : spare);
}

/* Lines keep their last spaces: gprof2dot ends an entry at a line of nothing else. */
static void write_aligned(FILE *out, const struct table *sheet, const struct sheet_style *style)
{
	size_t count = sheet->columns.count;
	AUTO_FREE size_t *widths = measure(sheet, style);
	for (size_t first = 0; first < count + sheet->cells.count; first += count) {
		AUTO(arena) struct arena arena = {0};
		AUTO(buffer) struct buffer line = {0}, dashes = {0};
		for (size_t i = 0; i < count; i++) {
			const struct column *column = &sheet->columns.items[i];
			if (!widths[i])
				continue;
			put_aligned(&line, text_at(sheet, first + i, style, &arena), widths[i],
				    first && column->type == COLUMN_REAL &&
					    !text_equal(column->unit, UNIT_OF_GPROF));
			if (!first)
				put_aligned(&dashes,
					    memset(arena_alloc(&arena, widths[i] + 1, 1), '-',
						   widths[i]),
					    widths[i], false);
		}
		fprintf(out, "%s\n%s%s", buffer_text(&line), buffer_text(&dashes),
			first ? "" : "\n");
	}
}

void sheet_write(FILE *out, const struct table *sheet, const struct sheet_style *style)
{
	(style->delimiter ? write_delimited : write_aligned)(out, sheet, style);
}
