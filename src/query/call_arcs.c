#include "query/call_arcs.h"

static int heaviest_first(const void *left, const void *right)
{
	const struct call_arc *a = left, *b = right;
	return COMPARE(b->amount.total, a->amount.total)
		       ?: COMPARE(pack_pair(a->caller, a->callee), pack_pair(b->caller, b->callee));
}

static uint32_t row_of(struct map *rows, uint32_t caller, uint32_t callee)
{
	if (!map_get(rows, pack_pair(caller, callee)))
		map_put(rows, pack_pair(caller, callee), rows->count + 1);
	return map_get(rows, pack_pair(caller, callee));
}

void list_call_arcs(const struct selection *selection, arc_list *arcs)
{
	AUTO(tally) struct tally tally = {selection};
	AUTO(map) struct map rows = {0};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		if (!bucket_lead(selection, bucket))
			continue;
		selection_path(selection, bucket, &path);
		uint32_t caller = 0;
		vector_each(step, &path) {
			uint32_t callee = step_function(selection->profile, step);
			bool is_leaf = step == vector_last(&path);
			tally_add(&tally, row_of(&rows, 0, callee), bucket, is_leaf);
			if (caller)
				tally_add(&tally, row_of(&rows, caller, callee), bucket, is_leaf);
			caller = callee;
		}
	}
	map_each(row, &rows)
		vector_push(arcs, (struct call_arc){row->key >> 32, (uint32_t)row->key,
						    tally_amount(&tally, row->value)});
	vector_sort(arcs, heaviest_first);
}
