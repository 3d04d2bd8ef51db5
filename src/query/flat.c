#include "base/text.h"
#include "query/groups.h"
#include "query/tally.h"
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

enum standing {
	STANDING_OPEN,
	STANDING_HIDDEN,
	STANDING_ONLY_AS_LEAF,
	STANDING_SHOWN
};

static enum standing standing_of(const struct groups *groups, uint32_t place)
{
	const struct selection *selection = groups->selection;
	if (!filters_admit_place(selection->profile, selection->query, place) ||
	    !pins_admit_place(selection->profile, selection->query, place))
		return STANDING_HIDDEN;
	return groups_show_place(groups, place) ? STANDING_SHOWN : STANDING_ONLY_AS_LEAF;
}

/* Within a context, neighbours then share most of their path, and their rows lie together. */
static uint32_t *order_by_context(const struct selection *selection, bool tells_contexts_apart)
{
	uint32_t *order = must_calloc(selection->buckets.count, sizeof(*order));
	AUTO_FREE uint32_t *starts = must_calloc(selection->contexts.count + 2, sizeof(*starts));
	vector_each(bucket, &selection->buckets)
		starts[(tells_contexts_apart ? bucket->context : 0) + 1]++;
	for (size_t context = 1; context <= selection->contexts.count; context++)
		starts[context] += starts[context - 1];
	vector_each(bucket, &selection->buckets)
		order[starts[tells_contexts_apart ? bucket->context : 0]++] =
			bucket - selection->buckets.items;
	return order;
}

/* In that order the buckets lie far apart. GCC would drop a call that only prefetches. */
static inline __attribute__((always_inline)) void read_ahead(const struct selection *selection,
							     const uint32_t *order, size_t turn)
{
	enum {
		DISTANCE = 4
	};
	if (turn + DISTANCE + DISTANCE >= selection->buckets.count)
		return;
	const struct bucket *next = &selection->buckets.items[order[turn + DISTANCE]];
	__builtin_prefetch(&selection->buckets.items[order[turn + DISTANCE + DISTANCE]]);
	__builtin_prefetch(next->values);
	__builtin_prefetch(&selection->profile->stacks.items[next->stack]);
}

/* `amount_by_tier` may be NULL. Its keys are pairs of a group and a tier. */
static void add_up_rows(struct groups *groups, struct tally *tally, struct map *amount_by_tier)
{
	const struct selection *selection = groups->selection;
	const struct profile *profile = selection->profile;
	AUTO_FREE uint8_t *standings = must_calloc(profile->places.count, sizeof(*standings));
	AUTO_VECTOR step_list path = {0};
	AUTO_FREE uint32_t *order = order_by_context(selection, groups->has_context_key);
	for (size_t turn = 0; turn < selection->buckets.count; turn++) {
		const struct bucket *bucket = &selection->buckets.items[order[turn]];
		read_ahead(selection, order, turn);
		selection_path(selection, bucket, &path);
		uint32_t leaf = vector_last(&path)->place;
		if (amount_by_tier && bucket_lead(selection, bucket) &&
		    profile_function_at(profile, leaf)->is_managed &&
		    pins_admit_place(profile, selection->query, leaf)) {
			uint64_t key = pack_pair(groups_find(groups, bucket, leaf),
						 profile->places.items[leaf].tier);
			map_put(amount_by_tier, key,
				map_get(amount_by_tier, key) + bucket_lead(selection, bucket));
		}
		if (groups->has_context_key && turn &&
		    bucket->context != selection->buckets.items[order[turn - 1]].context)
			tally_follow(tally, &(step_list){0});
		for (size_t i = tally_follow(tally, &path); i < path.count; i++) {
			uint32_t place = path.items[i].place;
			if (!standings[place])
				standings[place] = standing_of(groups, place);
			bool is_shown =
				standings[place] >=
				(i + 1 == path.count ? STANDING_ONLY_AS_LEAF : STANDING_SHOWN);
			tally_enter(tally, place,
				    is_shown ? groups_find(groups, bucket, place) : 0);
		}
		tally_add_to_path(tally, bucket);
	}
	tally_follow(tally, &(step_list){0});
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

struct error *view_flat(const struct selection *selection, struct table *table)
{
	const struct query *query = selection->query;
	AUTO(groups) struct groups groups;
	groups_init(&groups, selection, false);
	AUTO(tally) struct tally tally = {selection};
	const struct profile *profile = selection->profile;
	bool shows_tiers = profile->place_of_managed_code &&
			   query_groups_by(&groups.query, KEY_function) &&
			   !query_groups_by(query, KEY_tier) &&
			   metric_adds_up(&profile->metrics, selection->metric);
	AUTO(map) struct map amount_by_tier = {0};
	add_up_rows(&groups, &tally, shows_tiers ? &amount_by_tier : NULL);

	/* A thread calls nothing, so it has no total apart from its own time. */
	bool has_calls = false;
	vector_each(key, &groups.query.group_by)
		has_calls |= key_is_of_code(*key);
	groups_add_columns(&groups, table);
	if (shows_tiers)
		table_add_column(table,
				 (struct column){"tiers", "Tiers", COLUMN_TEXT, .is_hidden = true});
	tally_add_columns(&tally, AMOUNTS_BOTH, AMOUNTS_SELF, table);
	size_t total = table->lead + 2;
	table->columns.items[total - 1].is_hidden = table->columns.items[total].is_hidden =
		!has_calls;
	bool by_total = query->sort && table_find_column(table, query->sort) == total - 1;
	AUTO_VECTOR candidate_list candidates = {0};
	for (uint32_t group = 1; group < tally.rows.count; group++) {
		struct amount amount = tally_amount(&tally, group);
		if ((!query->limit || tally_shows_row(&tally, group)) &&
		    (!query->search || groups_match_search(&groups, group)))
			vector_push(&candidates, (struct candidate){group, by_total ? amount.total
										    : amount.self});
	}
	uint64_t least =
		by_total || !query->sort ? least_shown_amount(&candidates, query->limit) : 0;
	vector_each(candidate, &candidates) {
		if (candidate->amount < least ||
		    percent_of(candidate->amount, selection->totals[selection->metric]) <
			    query->min_percent) {
			table->rows_omitted++;
			continue;
		}
		uint32_t group = candidate->group;
		groups_add_cells(&groups, group, table);
		if (shows_tiers)
			table_add_text(table, describe_tiers(profile, &amount_by_tier, group,
							     tally_amount(&tally, group).self,
							     &table->arena));
		tally_add_cells(&tally, AMOUNTS_BOTH, group, table);
	}
	table_sort(table, total);
	table_sort(table, table->lead);
	table->lead = by_total ? total : table->lead;
	return view_sort_and_limit(query, table);
}
