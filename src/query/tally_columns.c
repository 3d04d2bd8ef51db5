#include "base/text.h"
#include "query/tally.h"

#define amounts_each(which, amounts)                                                        \
	for (enum amounts which = (amounts)&AMOUNTS_SELF ?: AMOUNTS_TOTAL; (amounts)&which; \
	     which *= 2)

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
	for (uint32_t i = 0; i < tally->selection->profile->metrics.named_count; i++)
		if (tally_amount_of(tally, row, i).total &&
		    (i == tally->selection->metric ||
		     ((tally->selection->metric == KNOWN_cpu_time ||
		       tally->selection->profile->metrics.items[i].samples) &&
		      is_shown_aside(tally->selection, i)) ||
		     ((tally->selection->profile->metrics.items[i].flags & SERIES_OF_SUMS) &&
		      is_shown_aside(tally->selection, i))))
			return true;
	return false;
}

static bool has_percent(const struct selection *selection, uint32_t metric)
{
	return metric == selection->metric || metric == KNOWN_cpu_time ||
	       metric == KNOWN_wait_time || metric >= selection->profile->metrics.known_count;
}

static const char *key_of(struct arena *arena, const char *key, enum amounts which)
{
	return which == AMOUNTS_SELF ? key : arena_format(arena, "%s_total", key);
}

static const char *title_of(struct arena *arena, const char *title, enum amounts which)
{
	return which == AMOUNTS_SELF ? title : arena_format(arena, "Total %s", title);
}

static void add_amount_columns(const struct selection *selection, uint32_t index,
			       enum amounts which, enum amounts lead, struct table *table)
{
	const struct metric *metric = &selection->profile->metrics.items[index];
	struct arena *arena = &table->arena;
	bool is_aside = index != selection->metric;
	/* Beside a function, a reader takes a number of calls for its own, and not its callees'. */
	enum amounts shown = text_equal(metric->key, METRIC_CALLS) ? AMOUNTS_SELF : lead;
	struct column amount = {
		key_of(arena, metric->key, which),
		title_of(arena, metric->title, which),
		metric_column_type(metric),
		.is_hidden = is_aside && (which != shown || !is_shown_aside(selection, index)),
		.is_aside = is_aside,
		.unit = metric->unit,
		.is_duration = metric->flags & SERIES_OF_SUMS,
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

static bool shows_samples(const struct metric *metric)
{
	return metric->samples && !(metric->flags & SERIES_FEEDS_FORMULAS);
}

static void add_ratio_columns(const struct selection *selection, enum amounts amounts,
			      enum amounts lead, struct table *table)
{
	vector_each(ratio, &selection->profile->ratios) {
		bool is_main = ratio->node == NODE_COUNT ? !text_equal(ratio->key, RATIO_IPC)
							 : ratio_is_top_level(ratio);
		is_main &= !ratio->is_of_devices ||
			   (query_groups_by(selection->query, KEY_kernel) &&
			    selection->metric >= selection->profile->metrics.known_count);
		amounts_each(which, amounts) {
			const char *key = key_of(&table->arena, ratio->key, which);
			bool is_shown = (is_main && which == lead) ||
					key_is_typed_as(key, selection->query->sort ?: "");
			table_add_column(
				table,
				(struct column){key, title_of(&table->arena, ratio->title, which),
						COLUMN_REAL, .is_hidden = !is_shown,
						.is_aside = true, .unit = ratio->unit,
						.is_duration =
							text_equal(ratio->unit, UNIT_SECONDS)});
		}
	}
}

void tally_add_columns(const struct tally *tally, enum amounts amounts, enum amounts lead,
		       struct table *table)
{
	const struct metrics *metrics = &tally->selection->profile->metrics;
	selection_each_metric(i, tally->selection)
		amounts_each(which, amounts)
			add_amount_columns(tally->selection, i, which, lead, table);
	add_ratio_columns(tally->selection, amounts, lead, table);
	if ((amounts & AMOUNTS_SELF) && tally->selection->profile->is_sampled) {
		struct column samples = {"samples", "Samples", COLUMN_COUNT, .unit = "samples",
					 .is_hidden = true};
		if (tally->selection->profile->has_cpu_time)
			table_add_column(table, samples);
		metrics_each_named(metric, metrics) {
			if (!shows_samples(metric))
				continue;
			samples.key = arena_format(&table->arena, "%s_samples", metric->key);
			samples.title = arena_format(&table->arena, "Samples of %s", metric->title);
			table_add_column(table, samples);
		}
	}
	if (metrics_have_events(metrics))
		table_add_column(table, (struct column){COLUMN_OF_ROUGH_KEYS, "Few samples",
							COLUMN_TEXT, .is_hidden = true});
}

static void put_key(struct buffer *keys, const char *key, enum amounts which)
{
	put_format(keys, "%s%s%s", keys->count ? " " : "", key,
		   which == AMOUNTS_TOTAL ? "_total" : "");
}

static void add_ratio_cells(const struct tally *tally, enum amounts amounts, uint32_t row,
			    struct table *table, struct buffer *rough)
{
	const struct ratios *ratios = &tally->selection->profile->ratios;
	const struct metrics *metrics = ratios->metrics;
	AUTO_FREE struct estimate *estimates =
		must_calloc(AMOUNTS_BOTH * ratios->count + 1, sizeof(*estimates));
	AUTO_FREE uint64_t *values = must_calloc(metrics->count, sizeof(*values));
	amounts_each(which, amounts) {
		for (uint32_t i = 0; i < metrics->count; i++) {
			struct amount amount = tally_amount_of(tally, row, i);
			values[i] = which == AMOUNTS_SELF ? amount.self : amount.total;
		}
		for (uint32_t i = 0; i < metrics->named_count; i++)
			if (shows_samples(&metrics->items[i]) &&
			    amount_is_rough(metrics, values, i))
				put_key(rough, metrics->items[i].key, which);
		ratios_estimate(ratios, values, tally->selection->totals,
				estimates + which * ratios->count);
	}
	for (size_t i = 0; i < ratios->count; i++) {
		amounts_each(which, amounts) {
			struct estimate estimate = estimates[which * ratios->count + i];
			table_add_real(table, estimate.value);
			if (estimate.is_rough)
				put_key(rough, ratios->items[i].key, which);
		}
	}
}

static void add_amount_cells(const struct tally *tally, enum amounts amounts, uint32_t row,
			     struct table *table)
{
	enum {
		MOST_CELLS_OF_METRIC = 4
	};
	const struct selection *selection = tally->selection;
	vector_reserve(&table->cells,
		       table->cells.count +
			       MOST_CELLS_OF_METRIC * selection->profile->metrics.count);
	union cell *cell = table->cells.items + table->cells.count;
	selection_each_metric(i, selection) {
		struct amount amount = tally_amount_of(tally, row, i);
		bool with_percent = has_percent(selection, i);
		amounts_each(which, amounts) {
			uint64_t value = which == AMOUNTS_SELF ? amount.self : amount.total;
			cell++->number = value;
			if (with_percent)
				cell++->percent = percent_of(value, selection->totals[i]);
		}
	}
	table->cells.count = cell - table->cells.items;
}

void tally_add_cells(const struct tally *tally, enum amounts amounts, uint32_t row,
		     struct table *table)
{
	const struct metrics *metrics = &tally->selection->profile->metrics;
	add_amount_cells(tally, amounts, row, table);
	AUTO(buffer) struct buffer rough = {0};
	if (metrics_have_events(metrics) || tally->selection->profile->ratios.count)
		add_ratio_cells(tally, amounts, row, table, &rough);
	if ((amounts & AMOUNTS_SELF) && tally->selection->profile->is_sampled) {
		if (tally->selection->profile->has_cpu_time)
			table_add_number(table, row < tally->rows.count
							? tally->rows.items[row].samples
							: 0);
		metrics_each_named(metric, metrics)
			if (shows_samples(metric))
				table_add_number(table,
						 tally_amount_of(tally, row, metric->samples).self);
	}
	if (metrics_have_events(metrics))
		table_add_text(table, arena_strdup(&table->arena, buffer_text(&rough)));
}
