#include <math.h>

#include "query/counters.h"
#include "query/views.h"

static uint64_t depth_of(enum pipeline_node node)
{
	uint64_t depth = 0;
	while ((node = pipeline_node(node)->parent) != NODE_COUNT)
		depth++;
	return depth;
}

static void add_rows(const struct ratios *ratios, const struct estimate *estimates, size_t deepest,
		     struct table *table)
{
	/* Without its parent, a node would seem to belong to the one above. */
	bool is_shown[NODE_COUNT + 1] = {[NODE_COUNT] = true};
	vector_each(ratio, ratios) {
		struct estimate estimate = estimates[ratio - ratios->items];
		if (ratio->node == NODE_COUNT || isnan(estimate.value) ||
		    !is_shown[pipeline_node(ratio->node)->parent] ||
		    (deepest && depth_of(ratio->node) >= deepest))
			continue;
		is_shown[ratio->node] = true;
		table_add_number(table, depth_of(ratio->node));
		table_add_text(table, arena_strdup(&table->arena, ratio->key));
		table_add_text(table, arena_strdup(&table->arena, ratio->title));
		table_add_real(table, estimate.value);
		table_add_text(table, estimate.is_rough ? "share" : "");
	}
}

struct error *view_pipeline(const struct selection *selection, struct table *table)
{
	static const struct column columns[] = {
		{"depth", "Depth", COLUMN_NUMBER, .is_hidden = true},
		{"node", "Key", COLUMN_TEXT, .is_hidden = true},
		{"title", "Pipeline", COLUMN_TEXT},
		{"share", "Share", COLUMN_REAL, .unit = UNIT_PERCENT},
		{COLUMN_OF_ROUGH_KEYS, "Few samples", COLUMN_TEXT, .is_hidden = true},
	};
	const struct profile *profile = selection->profile;
	if (!profile_fact(profile, FACT_formulas))
		return error_remedy(error_new("this result has no top-down tree"),
				    "record one with: attune collect uarch-exploration");
	array_each(column, columns)
		table_add_column(table, *column);
	table->lead = table_find_column(table, "share");
	table->shape = TABLE_TREE;
	table->title = profile_text(profile, FACT_pipeline_model, &table->arena);
	struct estimate *estimates =
		ARENA_NEW(&table->arena, struct estimate, profile->ratios.count);
	ratios_estimate(&profile->ratios, selection->totals, selection->totals, estimates);
	add_rows(&profile->ratios, estimates, selection->query->depth, table);
	AUTO(counter_totals) struct counter_totals counted;
	counter_totals_init(&counted, selection);
	add_rows(&counted.ratios, counted.estimates, selection->query->depth, table);
	if (counted.ratios.count && (selection->query->filters.count || selection->query->focus))
		return error_remedy(error_new("this result's top-down tree is of the whole target, "
					      "and cannot be filtered"),
				    "for one by function: attune collect uarch-exploration");
	return NULL;
}
