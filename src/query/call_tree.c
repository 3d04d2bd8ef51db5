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

void call_tree_init(struct call_tree *tree, const struct selection *selection, bool from_leaves)
{
	*tree = (struct call_tree){.tally = {selection}};
	groups_init(&tree->groups, selection, true);
	vector_extend_to(&tree->nodes, 1);
	/* A call within one module or file is not a level of a tree of those. */
	bool shows_calls = query_groups_by(&tree->groups.query, KEY_function) ||
			   query_groups_by(&tree->groups.query, KEY_source_line);
	size_t depth_limit = selection->query->depth ?: SIZE_MAX;
	AUTO(map) struct map node_by_link = {0};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		selection_path(selection, bucket, &path);
		if (selection->query->folds_recursion)
			path_fold_recursion(selection->profile, &path);
		uint32_t node = 0;
		size_t i = 0;
		for (size_t depth = 0; i < path.count; i++) {
			uint32_t group =
				groups_find(&tree->groups, bucket,
					    path.items[from_leaves ? path.count - 1 - i : i].place);
			if (!shows_calls && group == tree->nodes.items[node].group)
				continue;
			if (depth++ == depth_limit)
				break;
			node = child_of(tree, &node_by_link, (struct tree_node){node, group});
			tally_add(&tree->tally, node, bucket, from_leaves);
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
