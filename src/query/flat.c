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

struct error *view_flat(const struct selection *selection, struct table *table)
{
	const struct query *query = selection->query;
	AUTO(groups) struct groups groups;
	groups_init(&groups, selection, false);
	AUTO(tally) struct tally tally = {selection};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		selection_path(selection, bucket, &path);
		vector_each(step, &path)
			if ((step == vector_last(&path) ||
			     groups_show_place(&groups, step->place)) &&
			    filters_admit_place(selection->profile, query, step->place))
				tally_add(&tally, groups_find(&groups, bucket, step->place), bucket,
					  step == vector_last(&path));
	}

	/* A thread calls nothing, so it has no total apart from its own time. */
	bool has_calls = false;
	vector_each(key, &groups.query.group_by)
		has_calls |= key_is_of_code(*key);
	groups_add_columns(&groups, table);
	tally_add_columns(&tally, AMOUNTS_BOTH, AMOUNTS_SELF, table);
	size_t total = table->lead + 2;
	table->columns.items[total - 1].is_hidden = table->columns.items[total].is_hidden =
		!has_calls;
	bool by_total = query->sort && table_find_column(table, query->sort) == total - 1;
	for (uint32_t group = 1; group < tally.rows.count; group++) {
		if (query->limit && !tally_shows_row(&tally, group))
			continue;
		struct amount amount = tally_amount(&tally, group);
		if (percent_of(by_total ? amount.total : amount.self,
			       selection->totals[selection->metric]) < query->min_percent) {
			table->rows_omitted++;
			continue;
		}
		groups_add_cells(&groups, group, table);
		tally_add_cells(&tally, AMOUNTS_BOTH, group, table);
	}
	table_sort(table, total);
	table_sort(table, table->lead);
	table->lead = by_total ? total : table->lead;
	return view_sort_and_limit(query, table);
}
