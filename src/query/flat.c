#include "base/text.h"
#include "query/flat_sums.h"
#include "query/views.h"

struct error *view_sort_and_limit(const struct query *query, struct table *table)
{
	if (query->sort) {
		size_t column;
		TRY(table_sort_column(table, query->sort, &column));
		table_sort(table, column);
	}
	table_limit(table, query->limit);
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

struct candidate {
	uint32_t group;
	uint64_t amount;
};

typedef VECTOR(struct candidate) candidate_list;

/* Below it, a row cannot be among the first `limit`. Cells for all would double the memory. */
static uint64_t least_shown_amount(const candidate_list *candidates, size_t limit)
{
	if (!limit || candidates->count <= limit)
		return 0;
	uint64_t any_bits = 0, least = 0;
	vector_each(candidate, candidates)
		any_bits |= candidate->amount;
	/* From the top, keeps each bit that enough of them still reach. */
	for (uint64_t bit = 1ULL << 63; bit; bit >>= 1) {
		if (!(any_bits & bit))
			continue;
		size_t reaching = 0;
		vector_each(candidate, candidates)
			reaching += candidate->amount >= (least | bit);
		least |= reaching >= limit ? bit : 0;
	}
	return least;
}

struct row_writer {
	struct table *table;
	bool shows_tiers, by_total;
	uint64_t least;
};

static void add_rows(void *context, const struct flat_slice *slice)
{
	struct row_writer *writer = context;
	struct table *table = writer->table;
	const struct tally *tally = &slice->tally;
	const struct selection *selection = tally->selection;
	const struct query *query = selection->query;
	AUTO_VECTOR candidate_list candidates = {0};
	for (uint32_t group = 1; group < tally->rows.count; group++) {
		if ((query->limit && !tally_shows_row(tally, group)) ||
		    (query->search && !groups_match_search(&slice->groups, group)))
			continue;
		struct amount amounts = tally_amount(tally, group);
		uint64_t amount = writer->by_total ? amounts.total : amounts.self;
		if (amount >= writer->least &&
		    percent_of(amount, selection->totals[selection->metric]) >= query->min_percent)
			vector_push(&candidates, (struct candidate){group, amount});
		else
			table->rows_omitted++;
	}
	if (writer->by_total || !query->sort)
		writer->least = MAX(writer->least, least_shown_amount(&candidates, query->limit));
	vector_each(candidate, &candidates) {
		if (candidate->amount < writer->least) {
			table->rows_omitted++;
			continue;
		}
		uint32_t group = candidate->group;
		groups_add_cells(&slice->groups, group, table);
		if (writer->shows_tiers)
			table_add_text(table,
				       describe_tiers(selection->profile, &slice->amount_by_tier,
						      group, tally_amount(tally, group).self,
						      &table->arena));
		tally_add_cells(tally, AMOUNTS_BOTH, group, table);
	}
}

struct error *view_flat(const struct selection *selection, struct table *table)
{
	const struct query *query = selection->query;
	AUTO(groups) struct groups groups;
	groups_init(&groups, selection, false);
	const struct profile *profile = selection->profile;
	bool shows_tiers = profile->place_of_managed_code &&
			   query_groups_by(&groups.query, KEY_function) &&
			   !query_groups_by(query, KEY_tier) &&
			   metric_adds_up(&profile->metrics, selection->metric);

	/* A thread calls nothing, so it has no total apart from its own time. */
	bool has_calls = false;
	vector_each(key, &groups.query.group_by)
		has_calls |= key_is_of_code(*key);
	groups_add_columns(&groups, table);
	if (shows_tiers)
		table_add_column(table,
				 (struct column){"tiers", "Tiers", COLUMN_TEXT, .is_hidden = true});
	tally_add_columns(&(struct tally){selection}, AMOUNTS_BOTH, AMOUNTS_SELF, table);
	size_t total = table->lead + 2;
	table->columns.items[total - 1].is_hidden = table->columns.items[total].is_hidden =
		!has_calls;
	bool by_total = query->sort && table_find_column(table, query->sort) == total - 1;
	flat_sums_each(
		selection, shows_tiers,
		(struct flat_sink){&(struct row_writer){table, shows_tiers, by_total}, add_rows});
	table_sort(table, total);
	table_sort(table, table->lead);
	table->lead = by_total ? total : table->lead;
	return view_sort_and_limit(query, table);
}
