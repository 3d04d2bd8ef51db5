#include "base/text.h"
#include "query/flat_sums.h"
#include "query/views.h"
#include "query/weights.h"

struct error *view_sort_and_limit(const struct query *query, struct table *table)
{
	if (!query->sort) {
		table_limit(table, query->limit);
		return NULL;
	}
	size_t column;
	TRY(table_sort_column(table, query->sort, &column));
	table_sort_and_limit(table, column, query->limit);
	return NULL;
}

/* Such as "C2 80%, interpreted 20%" of a method's own amount, and "" for other code. */
static const char *describe_tiers(const struct profile *profile, const struct map *amounts,
				  uint32_t group, uint64_t self, struct arena *arena)
{
	AUTO(buffer) struct buffer text = {0};
	AUTO(map) struct map told = {0};
	for (;;) {
		uint64_t most = 0;
		uint32_t best = 0;
		for (uint32_t tier = 1; tier <= profile->tiers.keys.count; tier++) {
			uint64_t amount = map_get(amounts, pack_pair(group, tier));
			if (amount > most && !map_get(&told, tier)) {
				most = amount;
				best = tier;
			}
		}
		if (!best)
			return arena_strdup(arena, buffer_text(&text));
		map_put(&told, best, true);
		put_format(&text, "%s%s %s", text.count ? ", " : "", profile_tier(profile, best),
			   text_of_percent(arena, percent_of(most, self)));
	}
}

/* The rows that may be shown, numbered from 1 across all slices. */
struct flat_rows {
	struct groups groups;
	struct tally tally;
	text_list tiers; /* by row, less 1; empty unless they are shown */
};

static void free_rows(void *source)
{
	struct flat_rows *rows = source;
	groups_deinit(&rows->groups);
	tally_deinit(&rows->tally);
	vector_free(&rows->tiers);
	free(rows);
}

static void add_row(const void *source, uint32_t id, struct table *table)
{
	const struct flat_rows *rows = source;
	groups_add_cells(&rows->groups, id, table);
	if (rows->tiers.count)
		table_add_text(table, rows->tiers.items[id - 1]);
	tally_add_cells(&rows->tally, AMOUNTS_BOTH, id, table);
}

static void read_ahead(const void *source, uint32_t id)
{
	const struct flat_rows *rows = source;
	__builtin_prefetch(&rows->groups.members.items[id - 1]);
	tally_read_ahead(&rows->tally, id);
}

struct row_chooser {
	struct table *table;
	bool shows_tiers, by_total;
	size_t other_order; /* the column to sort by; NO_COLUMN if that is of the leading metric */
	struct weight_floor floor;
};

static void keep_row(const struct row_chooser *chooser, const struct flat_slice *slice,
		     uint32_t group)
{
	struct table *table = chooser->table;
	struct flat_rows *rows = table->plan.source;
	vector_push(&table->plan.ids, rows->tally.rows.count);
	vector_push(&rows->groups.members, slice->groups.members.items[group - 1]);
	tally_copy_row(&rows->tally, &slice->tally, group);
	if (chooser->shows_tiers)
		vector_push(&rows->tiers,
			    describe_tiers(rows->tally.selection->profile, &slice->amount_by_tier,
					   group, tally_amount(&slice->tally, group).self,
					   &table->arena));
}

static void order_and_limit(const struct row_chooser *chooser)
{
	struct table *table = chooser->table;
	const struct tally *tally = &((struct flat_rows *)table->plan.source)->tally;
	ids_order_by(&table->plan.ids, chooser->by_total ? tally_rank_by_self : tally_rank_by_total,
		     tally);
	ids_order_by(&table->plan.ids, chooser->by_total ? tally_rank_by_total : tally_rank_by_self,
		     tally);
	if (chooser->other_order == NO_COLUMN)
		table_limit(table, tally->selection->query->limit);
	else
		table_sort_and_limit(table, chooser->other_order, tally->selection->query->limit);
}

static void choose_rows(void *context, const struct flat_slice *slice)
{
	struct row_chooser *chooser = context;
	struct table *table = chooser->table;
	const struct tally *tally = &slice->tally;
	const struct selection *selection = tally->selection;
	const struct query *query = selection->query;
	AUTO_VECTOR id_list candidates = {0};
	AUTO_VECTOR weight_list weights = {0};
	for (uint32_t group = 1; group < tally->rows.count; group++) {
		if ((query->limit && !tally_shows_row(tally, group)) ||
		    (query->search && !groups_match_search(&slice->groups, group)))
			continue;
		struct amount amounts = tally_amount(tally, group);
		uint64_t amount = chooser->by_total ? amounts.total : amounts.self;
		if (amount < chooser->floor.least ||
		    percent_of(amount, selection->totals[selection->metric]) < query->min_percent) {
			table->rows_omitted++;
			continue;
		}
		vector_push(&candidates, group);
		vector_push(&weights, amount);
		weight_floor_add(&chooser->floor, amount);
	}
	/* The floor has risen since the first of them. */
	for (size_t i = 0; i < candidates.count; i++)
		if (weights.items[i] >= chooser->floor.least)
			keep_row(chooser, slice, candidates.items[i]);
		else
			table->rows_omitted++;
	/* While they are in the cache. */
	if (query->limit && table->plan.ids.count / 2 > query->limit)
		order_and_limit(chooser);
}

struct error *view_flat(const struct selection *selection, struct table *table)
{
	const struct query *query = selection->query;
	struct flat_rows *rows = must_calloc(1, sizeof(*rows));
	table->plan = (struct row_plan){.source = rows, add_row, free_rows, read_ahead};
	groups_init(&rows->groups, selection, false);
	rows->tally.selection = selection;
	tally_extend_to(&rows->tally, 1);
	const struct profile *profile = selection->profile;
	bool shows_tiers = profile->place_of_managed_code &&
			   query_groups_by(&rows->groups.query, KEY_function) &&
			   !query_groups_by(query, KEY_tier) &&
			   metric_adds_up(&profile->metrics, selection->metric);

	/* A thread calls nothing, so it has no total apart from its own time. */
	bool has_calls = false;
	vector_each(key, &rows->groups.query.group_by)
		has_calls |= key_is_of_code(*key);
	groups_add_columns(&rows->groups, table);
	if (shows_tiers)
		table_add_column(table,
				 (struct column){"tiers", "Tiers", COLUMN_TEXT, .is_hidden = true});
	tally_add_columns(&rows->tally, AMOUNTS_BOTH, AMOUNTS_SELF, table);
	size_t total = table->lead + 2;
	table->columns.items[total - 1].is_hidden = table->columns.items[total].is_hidden =
		!has_calls;
	size_t sort = table->lead - 1;
	if (query->sort)
		TRY(table_sort_column(table, query->sort, &sort));
	bool by_total = sort == total - 1, by_weight = by_total || sort == table->lead - 1;
	struct row_chooser chooser = {table,
				      shows_tiers,
				      by_total,
				      by_weight ? NO_COLUMN : sort,
				      {by_weight ? query->limit : 0}};
	flat_sums_each(selection, shows_tiers, (struct flat_sink){&chooser, choose_rows});
	weight_floor_deinit(&chooser.floor);
	order_and_limit(&chooser);
	table->lead = by_total ? total : table->lead;
	if (!query->accepts_plan)
		table_make_rows(table);
	return NULL;
}
