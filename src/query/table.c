#include "query/table.h"

#include <math.h>

#include "base/buffer.h"
#include "query/query.h"

static void drop_plan(struct row_plan *plan)
{
	if (plan->source)
		plan->free_source(plan->source);
	vector_free(&plan->ids);
	*plan = (struct row_plan){0};
}

void table_deinit(struct table *table)
{
	drop_plan(&table->plan);
	vector_free(&table->columns);
	vector_free(&table->cells);
	vector_free(&table->notes);
	arena_deinit(&table->arena);
}

void table_add_column(struct table *table, struct column column)
{
	vector_push(&table->columns, column);
}

void table_add_note(struct table *table, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *note = must_vformat(format, arguments);
	va_end(arguments);
	vector_push(&table->notes, arena_strdup(&table->arena, note));
}

static void add_planned_row(const struct row_plan *plan, size_t row, struct table *to)
{
	enum {
		ROWS_AHEAD = 8
	};
	if (row + ROWS_AHEAD < plan->ids.count)
		plan->read_ahead(plan->source, plan->ids.items[row + ROWS_AHEAD]);
	plan->add_row(plan->source, plan->ids.items[row], to);
}

void table_make_rows(struct table *table)
{
	for (size_t row = 0; row < table->plan.ids.count; row++)
		add_planned_row(&table->plan, row, table);
	drop_plan(&table->plan);
}

const union cell *table_read_row(const struct table *table, size_t row, struct table *scratch)
{
	if (!table->plan.source)
		return table_row(table, row);
	scratch->cells.count = 0;
	add_planned_row(&table->plan, row, scratch);
	return scratch->cells.items;
}

size_t table_depth_of_row(const struct table *table, size_t row)
{
	const struct row_plan *plan = &table->plan;
	return plan->source ? plan->depth_of(plan->source, plan->ids.items[row])
			    : table_row(table, row)[0].number;
}

union cell table_planned_cell(struct table *table, uint32_t id, size_t column)
{
	table->plan.add_row(table->plan.source, id, table);
	table->cells.count = 0;
	return table->cells.items[column];
}

size_t table_row_count(const struct table *table)
{
	if (table->plan.source)
		return table->plan.ids.count;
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

bool table_cell_is_rough(const struct table *table, const union cell *row, size_t column)
{
	size_t keys = column_is_amount(table->columns.items[column].type)
			      ? table_find_column(table, COLUMN_OF_ROUGH_KEYS)
			      : NO_COLUMN;
	return keys != NO_COLUMN && keys_include(row[keys].text, table->columns.items[column].key);
}

int table_compare_cells(enum column_type type, union cell a, union cell b)
{
	if (column_is_text(type))
		return a.text == b.text ? 0 : strcmp(a.text, b.text);
	if (type == COLUMN_PERCENT || type == COLUMN_REAL)
		return COMPARE(!!isnan(a.real), !!isnan(b.real)) ?: COMPARE(b.real, a.real);
	return column_is_amount(type) ? COMPARE(b.number, a.number) : COMPARE(a.number, b.number);
}

struct sorted_row {
	union cell key;
	size_t row;
};

typedef VECTOR(struct sorted_row) sorted_rows;

static int by_key(const void *left, const void *right, void *type)
{
	const struct sorted_row *a = left, *b = right;
	return table_compare_cells(*(enum column_type *)type, a->key, b->key)
		       ?: COMPARE(a->row, b->row);
}

static void reorder(void *items, size_t size, const sorted_rows *order)
{
	AUTO_FREE char *sorted = must_calloc(order->count, size);
	for (size_t i = 0; i < order->count; i++)
		memcpy(sorted + i * size, (char *)items + order->items[i].row * size, size);
	memcpy(items, sorted, order->count * size);
}

static void keep_first(sorted_rows *order, enum column_type type, size_t count)
{
	qsort_r(order->items, order->count, sizeof(*order->items), by_key, &type);
	order->count = MIN(order->count, count);
}

void table_sort_and_limit(struct table *table, size_t column, size_t limit)
{
	size_t rows = table_row_count(table), wanted = MIN(limit ?: rows, rows);
	if (rows < 2)
		return;
	enum column_type type = table->columns.items[column].type;
	AUTO_VECTOR sorted_rows order = {0};
	AUTO(table) struct table scratch = {0};
	const struct sorted_row *last_wanted = NULL; /* among those so far */
	vector_reserve(&order, MIN(2 * wanted, rows));
	for (size_t row = 0; row < rows; row++) {
		struct sorted_row next = {table_read_row(table, row, &scratch)[column], row};
		if (last_wanted && by_key(&next, last_wanted, &type) > 0)
			continue;
		vector_push(&order, next);
		if (order.count == 2 * wanted) {
			keep_first(&order, type, wanted);
			last_wanted = vector_last(&order);
		}
	}
	keep_first(&order, type, wanted);
	if (table->plan.source)
		reorder(table->plan.ids.items, sizeof(uint32_t), &order);
	else
		reorder(table->cells.items, table->columns.count * sizeof(union cell), &order);
	table_limit(table, limit);
}

void table_sort(struct table *table, size_t column)
{
	table_sort_and_limit(table, column, 0);
}

void table_limit(struct table *table, size_t limit)
{
	size_t rows = table_row_count(table);
	if (!limit || rows <= limit)
		return;
	table->rows_omitted += rows - limit;
	if (table->plan.source)
		table->plan.ids.count = limit;
	else
		table->cells.count = limit * table->columns.count;
}
