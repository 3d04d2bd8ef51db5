#include "query/tally.h"

void tally_deinit(struct tally *tally)
{
	vector_free(&tally->rows);
	vector_free(&tally->amounts);
}

static size_t metric_count(const struct tally *tally)
{
	return tally->selection->profile->metrics.count;
}

void tally_add(struct tally *tally, uint32_t row, const struct bucket *bucket, bool is_self)
{
	vector_extend_to(&tally->rows, row + 1);
	vector_extend_to(&tally->amounts, tally->rows.count * metric_count(tally));
	uint32_t metric = bucket_metric(tally->selection, bucket);
	struct amount *amount = &tally->amounts.items[row * metric_count(tally) + metric];
	if (tally->rows.items[row].counted != bucket)
		amount->total += bucket->value;
	tally->rows.items[row].counted = bucket;
	if (is_self) {
		amount->self += bucket->value;
		tally->rows.items[row].samples +=
			metric == tally->selection->metric ? bucket->events : 0;
	}
}

static struct amount amount_of(const struct tally *tally, uint32_t row, uint32_t metric)
{
	return row < tally->rows.count ? tally->amounts.items[row * metric_count(tally) + metric]
				       : (struct amount){0};
}

struct amount tally_amount(const struct tally *tally, uint32_t row)
{
	return amount_of(tally, row, tally->selection->metric);
}

static void add_amount_columns(struct table *table, const struct series *metric, enum amounts which,
			       bool is_lead)
{
	struct arena *arena = &table->arena;
	const char *key =
		which == AMOUNTS_SELF ? metric->key : arena_format(arena, "%s_total", metric->key);
	const char *title = which == AMOUNTS_SELF ? metric->title
						  : arena_format(arena, "Total %s", metric->title);
	table_add_column(table, (struct column){key, title, metric_column_type(metric),
						.unit = metric->unit});
	if (is_lead)
		table->lead = table->columns.count;
	table_add_column(table,
			 (struct column){arena_format(arena, "%s_percent", key),
					 arena_format(arena, "%s %%", title), COLUMN_PERCENT});
}

void tally_add_columns(const struct tally *tally, enum amounts amounts, enum amounts lead,
		       struct table *table)
{
	for (uint32_t i = 0; i < metric_count(tally); i++)
		for (enum amounts which = AMOUNTS_SELF; which <= AMOUNTS_TOTAL; which++)
			if (amounts & which)
				add_amount_columns(
					table, &tally->selection->profile->metrics.items[i], which,
					which == lead && i == tally->selection->metric);
	if (amounts & AMOUNTS_SELF)
		table_add_column(table, (struct column){"samples", "Samples", COLUMN_COUNT,
							.unit = "samples", .is_hidden = true});
}

void tally_add_cells(const struct tally *tally, enum amounts amounts, uint32_t row,
		     struct table *table)
{
	for (uint32_t i = 0; i < metric_count(tally); i++) {
		struct amount amount = amount_of(tally, row, i);
		for (enum amounts which = AMOUNTS_SELF; which <= AMOUNTS_TOTAL; which++) {
			uint64_t value = which == AMOUNTS_SELF ? amount.self : amount.total;
			if (amounts & which) {
				table_add_number(table, value);
				table_add_percent(table, value, tally->selection->totals[i]);
			}
		}
	}
	if (amounts & AMOUNTS_SELF)
		table_add_number(table,
				 row < tally->rows.count ? tally->rows.items[row].samples : 0);
}
