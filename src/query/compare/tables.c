#include "query/compare/tables.h"

#include <math.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/text.h"
#include "query/views.h"

typedef VECTOR(const struct compared_row *) row_list;

const char *compared_unit(const struct comparison *comparison)
{
	return metric_column_type(&comparison->metric) == COLUMN_TIME ? UNIT_SECONDS
								      : comparison->metric.unit;
}

double compared_amount(const struct comparison *comparison, double amount)
{
	return metric_column_type(&comparison->metric) == COLUMN_TIME ? amount / NS_PER_SECOND
								      : amount;
}

const char *compared_name(const struct comparison *comparison, const struct compared_row *row,
			  struct arena *arena)
{
	if (!row->label)
		return "the total";
	AUTO(buffer) struct buffer name = {0};
	struct cursor texts = cursor_over(interner_key(&comparison->labels, row->label));
	vector_each(key, &comparison->query.group_by) {
		AUTO(table) struct table own = {0};
		matching_add_columns(&comparison->query, *key, &own);
		vector_each(column, &own.columns) {
			const char *text = take_cstr(&texts);
			if (!column->is_detail)
				put_format(&name, "%s%s",
					   !name.count			? ""
					   : column > own.columns.items ? ":"
									: ", ",
					   text);
		}
	}
	return arena_strdup(arena, buffer_text(&name));
}

static void add_labels(const struct comparison *comparison, const struct compared_row *row,
		       const struct column *columns, size_t count, struct table *table)
{
	struct cursor texts = cursor_over(row->label ? interner_key(&comparison->labels, row->label)
						     : bytes_of(TOTAL_ROW, sizeof(TOTAL_ROW)));
	for (size_t i = 0; i < count; i++) {
		const char *text = take_cstr(&texts);
		if (column_is_text(columns[i].type))
			table_add_text(table, arena_strdup(&table->arena, text));
		else
			table_add_number(table, strtoull(text, NULL, 10));
	}
}

static void add_amount_columns(const struct comparison *comparison, struct table *table)
{
	const char *unit = compared_unit(comparison);
	bool is_tree = comparison->is_tree;
	const struct column columns[] = {
		{"before", "Before", COLUMN_REAL, .unit = unit},
		{"before_percent", "Before %", COLUMN_PERCENT, .is_hidden = !is_tree},
		{"after", "After", COLUMN_REAL, .unit = unit},
		{"after_percent", "After %", COLUMN_PERCENT, .is_hidden = !is_tree},
		{"change", "Change", COLUMN_REAL, .unit = unit, .is_signed = true},
		{"change_percent", "Change %", COLUMN_PERCENT, .is_signed = true},
		{"noise", "Noise", COLUMN_REAL, .unit = unit},
	};
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = table_find_column(table, is_tree ? "after_percent" : "change_percent");
}

static void add_amounts(const struct comparison *comparison, const struct compared_row *row,
			struct table *table)
{
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		double total = comparison->rows.items[0].means[side];
		table_add_real(table, compared_amount(comparison, row->means[side]));
		table_add_real(table, total > 0 ? 100 * row->means[side] / total : 0);
	}
	double percent = change_percent(comparison, row);
	table_add_real(table, compared_amount(comparison, change_of(row)));
	table_add_real(table, isfinite(percent) ? percent : 0);
	table_add_real(table, compared_amount(comparison, row->noise));
}

static const char *verdict_of(const struct compared_row *row)
{
	static const char *const names[] = {"noise", "grew", "shrank", "unknown"};
	return names[row->verdict];
}

static bool is_beyond_noise(const struct compared_row *row)
{
	return row->verdict == CHANGE_GREW || row->verdict == CHANGE_SHRANK;
}

static int most_telling_first(const void *left, const void *right)
{
	const struct compared_row *a = *(const struct compared_row *const *)left,
				  *b = *(const struct compared_row *const *)right;
	return COMPARE(is_beyond_noise(b), is_beyond_noise(a))
		       ?: COMPARE(fabs(change_of(b)), fabs(change_of(a))) ?: COMPARE(a, b);
}

static double greatest_percent(const struct comparison *comparison, const struct compared_row *row)
{
	const double *totals = comparison->rows.items[0].means;
	return 100 * fmax(row->means[0] / totals[0], row->means[1] / totals[1]);
}

static struct error *tabulate_rows(const struct comparison *comparison, const struct query *query,
				   struct table *table)
{
	vector_each(key, &comparison->query.group_by)
		matching_add_columns(&comparison->query, *key, table);
	size_t label_count = table->columns.count;
	add_amount_columns(comparison, table);
	table_add_column(table, (struct column){"verdict", "Verdict", COLUMN_TEXT});
	AUTO_VECTOR row_list rows = {0};
	vector_each(row, &comparison->rows)
		if (row->label && greatest_percent(comparison, row) >= query->min_percent)
			vector_push(&rows, row);
	table->rows_omitted = comparison->rows.count - 1 - rows.count;
	vector_sort(&rows, most_telling_first);
	vector_push(&rows, comparison->rows.items);
	vector_each(row, &rows) {
		add_labels(comparison, *row, table->columns.items, label_count, table);
		add_amounts(comparison, *row, table);
		table_add_text(table, verdict_of(*row));
	}
	/* The total takes no part in the order. */
	size_t width = table->columns.count, row_size = width * sizeof(union cell);
	table->cells.count -= width;
	AUTO_FREE union cell *total = must_copy(table->cells.items + table->cells.count, row_size);
	TRY(view_sort_and_limit(query, table));
	memmove(table->cells.items + width, table->cells.items,
		table->cells.count * sizeof(*total));
	memcpy(table->cells.items, total, row_size);
	table->cells.count += width;
	return NULL;
}

static int heaviest_first(const void *left, const void *right)
{
	const struct compared_row *a = *(const struct compared_row *const *)left,
				  *b = *(const struct compared_row *const *)right;
	return COMPARE(b->means[SIDE_AFTER], a->means[SIDE_AFTER]) ?: COMPARE(a, b);
}

struct family {
	uint32_t first_child, next_sibling, depth;
};

/* No child outweighs its parent, so the heaviest nodes form a tree. */
static struct family *choose_nodes(const struct comparison *comparison, const struct query *query)
{
	const struct compared_row *total = comparison->rows.items;
	AUTO_VECTOR row_list nodes = {0};
	vector_each(row, &comparison->rows)
		if (row->label && row->means[SIDE_AFTER] > 0 &&
		    100 * row->means[SIDE_AFTER] >= query->min_percent * total->means[SIDE_AFTER])
			vector_push(&nodes, row);
	vector_sort(&nodes, heaviest_first);
	struct family *families = must_calloc(comparison->rows.count, sizeof(*families));
	for (size_t i = MIN(nodes.count, query->limit ?: SIZE_MAX); i-- > 0;) {
		struct family *parent = &families[nodes.items[i]->parent];
		families[nodes.items[i] - total].next_sibling = parent->first_child;
		parent->first_child = nodes.items[i] - total;
	}
	return families;
}

static void tabulate_tree(const struct comparison *comparison, const struct query *query,
			  struct table *table)
{
	table->shape = TABLE_TREE;
	table_add_column(table,
			 (struct column){"depth", "Depth", COLUMN_NUMBER, .is_hidden = true});
	matching_add_columns(&comparison->query, KEY_function, table);
	size_t label_count = table->columns.count - 1;
	table_add_column(table, (struct column){"id", "Id", COLUMN_NUMBER, .is_hidden = true});
	table_add_column(table, (struct column){"kind", "Verdict", COLUMN_TEXT, .is_hidden = true});
	add_amount_columns(comparison, table);
	AUTO_FREE struct family *families = choose_nodes(comparison, query);
	for (uint32_t node = families[0].first_child; node;) {
		const struct compared_row *row = &comparison->rows.items[node];
		families[node].depth = families[row->parent].depth + 1;
		table_add_number(table, families[node].depth - 1);
		add_labels(comparison, row, table->columns.items + 1, label_count, table);
		table_add_number(table, row->label);
		table_add_text(table, verdict_of(row));
		add_amounts(comparison, row, table);
		if (families[node].first_child) {
			node = families[node].first_child;
			continue;
		}
		while (node && !families[node].next_sibling)
			node = comparison->rows.items[node].parent;
		node = families[node].next_sibling;
	}
	table->rows_omitted = comparison->rows.count - 1 - table_row_count(table);
}

struct error *comparison_tabulate(const struct comparison *comparison, const struct query *query,
				  struct table *table)
{
	if (!comparison->is_tree)
		return tabulate_rows(comparison, query, table);
	tabulate_tree(comparison, query, table);
	return NULL;
}
