#include "query/tally.h"

void tally_deinit(struct tally *tally)
{
	vector_free(&tally->rows);
	vector_free(&tally->amounts);
	vector_free(&tally->levels);
	vector_free(&tally->level_sums);
}

static size_t metric_count(const struct tally *tally)
{
	return tally->selection->profile->metrics.count;
}

void tally_extend_to(struct tally *tally, size_t rows)
{
	vector_extend_to(&tally->rows, rows);
	vector_extend_to(&tally->amounts, tally->rows.count * 2 * metric_count(tally));
}

static void combine(const struct tally *tally, uint64_t *sums, const uint64_t *values)
{
	metrics_combine_all(&tally->selection->profile->metrics, sums, values);
}

static uint64_t *totals_of(const struct tally *tally, uint32_t row)
{
	return &tally->amounts.items[metric_count(tally) * 2 * row];
}

static uint64_t *innermost_sums(const struct tally *tally)
{
	return &tally->level_sums.items[tally->level_sums.count - metric_count(tally)];
}

static void leave_level(struct tally *tally)
{
	uint32_t row = tally->levels.items[--tally->levels.count].row;
	const uint64_t *sums = innermost_sums(tally);
	tally->level_sums.count -= metric_count(tally);
	/* Under recursion, the outermost call holds the others. */
	if (!--tally->rows.items[row].times_entered)
		combine(tally, totals_of(tally, row), sums);
	if (tally->levels.count)
		combine(tally, innermost_sums(tally), sums);
}

size_t tally_follow(struct tally *tally, const step_list *path)
{
	/* A step may have another row as a leaf than as a caller. */
	size_t shared = 0, most = MIN(tally->levels.count, path->count);
	while (shared + 1 < most && tally->levels.items[shared].place == path->items[shared].place)
		shared++;
	while (tally->levels.count > shared)
		leave_level(tally);
	return shared;
}

void tally_enter(struct tally *tally, uint32_t place, uint32_t row)
{
	if (row >= tally->rows.count)
		tally_extend_to(tally, row + 1);
	tally->rows.items[row].times_entered++;
	vector_push(&tally->levels, (struct tally_level){place, row});
	vector_extend_to(&tally->level_sums, tally->levels.count * metric_count(tally));
}

void tally_add_to_path(struct tally *tally, const struct bucket *bucket)
{
	uint32_t row = vector_last(&tally->levels)->row;
	combine(tally, innermost_sums(tally), bucket->values);
	combine(tally, totals_of(tally, row) + metric_count(tally), bucket->values);
	tally->rows.items[row].samples += bucket->samples;
}

void tally_roll_up(struct tally *tally, uint32_t from, uint32_t to)
{
	tally_extend_to(tally, MAX(from, to) + 1);
	combine(tally, totals_of(tally, to), totals_of(tally, from));
}

static struct amount amount_of(const struct tally *tally, uint32_t row, uint32_t metric)
{
	if (row >= tally->rows.count)
		return (struct amount){0};
	const uint64_t *totals = totals_of(tally, row);
	return (struct amount){totals[metric_count(tally) + metric], totals[metric]};
}

struct amount tally_amount(const struct tally *tally, uint32_t row)
{
	return amount_of(tally, row, tally->selection->metric);
}

/* Spin and overhead are worth a column only where there is some. */
static bool is_shown_aside(const struct selection *selection, uint32_t metric)
{
	bool is_slight =
		(metric == KNOWN_spin_time || metric == KNOWN_overhead_time) &&
		percent_of(selection->totals[metric], selection->totals[KNOWN_cpu_time]) < 2;
	return !is_slight &&
	       metrics_go_together(&selection->profile->metrics, selection->metric, metric);
}

bool tally_shows_row(const struct tally *tally, uint32_t row)
{
	for (uint32_t i = 0; i < metric_count(tally); i++)
		if (amount_of(tally, row, i).total &&
		    (i == tally->selection->metric || (tally->selection->metric == KNOWN_cpu_time &&
						       is_shown_aside(tally->selection, i))))
			return true;
	return false;
}

static bool has_percent(const struct selection *selection, uint32_t metric)
{
	return metric == selection->metric || metric == KNOWN_cpu_time ||
	       metric == KNOWN_wait_time || metric >= selection->profile->metrics.known_count;
}

static void add_amount_columns(const struct selection *selection, uint32_t index,
			       enum amounts which, enum amounts lead, struct table *table)
{
	const struct metric *metric = &selection->profile->metrics.items[index];
	struct arena *arena = &table->arena;
	bool is_aside = index != selection->metric;
	struct column amount = {
		which == AMOUNTS_SELF ? metric->key : arena_format(arena, "%s_total", metric->key),
		which == AMOUNTS_SELF ? metric->title
				      : arena_format(arena, "Total %s", metric->title),
		metric_column_type(metric),
		.is_hidden = is_aside && (which != lead || !is_shown_aside(selection, index)),
		.is_aside = is_aside,
		.unit = metric->unit,
	};
	table_add_column(table, amount);
	if (!is_aside && which == lead)
		table->lead = table->columns.count;
	if (has_percent(selection, index))
		table_add_column(table,
				 (struct column){arena_format(arena, "%s_percent", amount.key),
						 arena_format(arena, "%s %%", amount.title),
						 COLUMN_PERCENT, .is_hidden = is_aside});
}

void tally_add_columns(const struct tally *tally, enum amounts amounts, enum amounts lead,
		       struct table *table)
{
	for (uint32_t i = 0; i < metric_count(tally); i++)
		for (enum amounts which = AMOUNTS_SELF; which <= AMOUNTS_TOTAL; which++)
			if (amounts & which)
				add_amount_columns(tally->selection, i, which, lead, table);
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
			if (amounts & which)
				table_add_number(table, value);
			if ((amounts & which) && has_percent(tally->selection, i))
				table_add_percent(table, value, tally->selection->totals[i]);
		}
	}
	if (amounts & AMOUNTS_SELF)
		table_add_number(table,
				 row < tally->rows.count ? tally->rows.items[row].samples : 0);
}
