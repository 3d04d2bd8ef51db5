#include "query/table.h"

#include <math.h>

#include "base/buffer.h"
#include "query/query.h"

void table_deinit(struct table *table)
{
	vector_free(&table->columns);
	vector_free(&table->cells);
	vector_free(&table->notes);
	arena_deinit(&table->arena);
}

void table_add_column(struct table *table, struct column column)
{
	vector_push(&table->columns, column);
}

void table_add_text(struct table *table, const char *text)
{
	vector_push(&table->cells, (union cell){.text = text});
}

void table_add_number(struct table *table, uint64_t number)
{
	vector_push(&table->cells, (union cell){.number = number});
}

void table_add_real(struct table *table, double real)
{
	vector_push(&table->cells, (union cell){.real = real});
}

void table_add_percent(struct table *table, uint64_t share, uint64_t whole)
{
	vector_push(&table->cells, (union cell){.percent = percent_of(share, whole)});
}

void table_add_note(struct table *table, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *note = must_vformat(format, arguments);
	va_end(arguments);
	vector_push(&table->notes, arena_strdup(&table->arena, note));
}

size_t table_row_count(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

size_t table_find_column(const struct table *table, const char *typed_key)
{
	for (size_t i = 0; i < table->columns.count; i++)
		if (key_is_typed_as(table->columns.items[i].key, typed_key))
			return i;
	return NO_COLUMN;
}

struct error *table_sort_column(const struct table *table, const char *typed_key, size_t *found)
{
	*found = table_find_column(table, typed_key);
	if (*found != NO_COLUMN)
		return NULL;
	AUTO(buffer) struct buffer keys = {0};
	vector_each(column, &table->columns)
		put_format(&keys, "%s%s", keys.count ? ", " : "", column->key);
	return error_remedy(
		error_usage("cannot sort by '%s': this report has no such key", typed_key),
		"its keys are %s", buffer_text(&keys));
}

bool keys_include(const char *keys, const char *key)
{
	for (size_t length; (length = strcspn(keys, " ")); keys += length + (keys[length] != 0))
		if (bytes_equal(bytes_of(keys, length), bytes_of_text(key)))
			return true;
	return false;
}

bool table_cell_is_rough(const struct table *table, size_t row, size_t column)
{
	size_t keys = column_is_amount(table->columns.items[column].type)
			      ? table_find_column(table, COLUMN_OF_ROUGH_KEYS)
			      : NO_COLUMN;
	return keys != NO_COLUMN &&
	       keys_include(table_row(table, row)[keys].text, table->columns.items[column].key);
}

int table_compare_cells(enum column_type type, union cell a, union cell b)
{
	if (column_is_text(type))
		return strcmp(a.text, b.text);
	if (type == COLUMN_PERCENT || type == COLUMN_REAL)
		return COMPARE(!!isnan(a.real), !!isnan(b.real)) ?: COMPARE(b.real, a.real);
	return column_is_amount(type) ? COMPARE(b.number, a.number) : COMPARE(a.number, b.number);
}

struct sorted_row {
	union cell key;
	size_t row;
};

static int by_key(const void *left, const void *right, void *type)
{
	const struct sorted_row *a = left, *b = right;
	return table_compare_cells(*(enum column_type *)type, a->key, b->key)
		       ?: COMPARE(a->row, b->row);
}

/* In place, cycle by cycle, since the cells may be most of a report's memory. */
static void move_rows(struct table *table, struct sorted_row *order)
{
	size_t width = table->columns.count, size = width * sizeof(union cell);
	AUTO_FREE union cell *held = must_calloc(1, size);
	for (size_t first = 0, rows = table_row_count(table); first < rows; first++) {
		memcpy(held, table_row(table, first), size);
		for (size_t to = first, from; (from = order[to].row) != to; to = from) {
			memcpy(&table->cells.items[to * width],
			       from == first ? held : table_row(table, from), size);
			order[to].row = to;
		}
	}
}

void table_sort(struct table *table, size_t column)
{
	size_t rows = table_row_count(table);
	if (rows < 2)
		return;
	AUTO_FREE struct sorted_row *order = must_calloc(rows, sizeof(*order));
	for (size_t i = 0; i < rows; i++)
		order[i] = (struct sorted_row){table_row(table, i)[column], i};
	qsort_r(order, rows, sizeof(*order), by_key, &table->columns.items[column].type);
	move_rows(table, order);
}

void table_limit(struct table *table, size_t limit)
{
	size_t rows = table_row_count(table);
	if (limit && rows > limit) {
		table->rows_omitted += rows - limit;
		table->cells.count = limit * table->columns.count;
	}
}
