#include "query/call_tree.h"

static uint32_t child_of(struct call_tree *tree, struct map *node_by_link, struct tree_node link)
{
	uint32_t node = map_get(node_by_link, pack_pair(link.parent, link.group));
	if (!node) {
		node = tree->nodes.count;
		vector_push(&tree->nodes, link);
		map_put(node_by_link, pack_pair(link.parent, link.group), node);
	}
	return node;
}

static void vote_for_kind(struct tree_node *node, enum code_kind kind, uint64_t weight)
{
	if (node->kind == kind) {
		node->kind_lead += weight;
	} else if (node->kind_lead > weight) {
		node->kind_lead -= weight;
	} else {
		node->kind = kind;
		node->kind_lead = weight - node->kind_lead;
	}
}

bool leaves_trail(const struct selection *selection, size_t index, uint32_t place)
{
	const struct query *query = selection->query;
	return index < query->trail.count &&
	       selection->profile->places.items[place].function != query->trail.items[index];
}

void call_tree_init(struct call_tree *tree, const struct selection *selection, bool from_leaves)
{
	*tree = (struct call_tree){.tally = {selection}};
	groups_init(&tree->groups, selection, true);
	vector_extend_to(&tree->nodes, 1);
	/* A call within one module or file is not a level of a tree of those. */
	bool shows_calls = query_groups_by(&tree->groups.query, KEY_function) ||
			   query_groups_by(&tree->groups.query, KEY_source_line);
	const struct query *query = selection->query;
	size_t depth_limit = query->depth ? query->trail.count + query->depth : SIZE_MAX;
	AUTO(map) struct map node_by_link = {0};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		uint32_t leaf = selection_leaf(selection, bucket, &path);
		if (!pins_admit_place(selection->profile, query, leaf) ||
		    (from_leaves && leaves_trail(selection, 0, leaf)))
			continue;
		selection_path(selection, bucket, &path);
		if (query->folds_recursion)
			path_fold_recursion(selection->profile, &path);
		uint32_t node = 0;
		size_t i = 0;
		for (uint32_t depth = 0; i < path.count; i++) {
			const struct step *step = &path.items[from_leaves ? path.count - 1 - i : i];
			if (leaves_trail(selection, i, step->place))
				break;
			uint32_t group = groups_find(&tree->groups, bucket, step->place);
			if (!shows_calls && group == tree->nodes.items[node].group)
				continue;
			if (depth++ == depth_limit) {
				tree->nodes.items[node].is_cut |=
					bucket_lead(selection, bucket) > 0;
				break;
			}
			node = child_of(tree, &node_by_link,
					(struct tree_node){node, group, depth});
			tally_add(&tree->tally, node, bucket, from_leaves);
			if (query->identifies_rows)
				vote_for_kind(&tree->nodes.items[node],
					      step_code_kind(selection->profile, step),
					      bucket_lead(selection, bucket));
		}
		if (!from_leaves && i == path.count)
			tally_add(&tree->tally, node, bucket, true);
	}
}

void call_tree_deinit(struct call_tree *tree)
{
	groups_deinit(&tree->groups);
	tally_deinit(&tree->tally);
	vector_free(&tree->nodes);
}
