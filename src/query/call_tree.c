#include "query/call_tree.h"

/* A stack on its way into the tree. */
struct descent {
	const struct bucket *bucket;
	uint32_t node, steps_done;
};

struct builder {
	struct call_tree *tree;
	const struct selection *selection;
	bool from_leaves;
	bool shows_calls; /* a call within one module or file is not a level of a tree of those */
	size_t depth_limit;
	struct map node_by_link;
	VECTOR(struct descent) descents;
	step_list path;
};

static void builder_deinit(struct builder *builder)
{
	map_deinit(&builder->node_by_link);
	vector_free(&builder->descents);
	vector_free(&builder->path);
}

static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t group)
{
	struct call_tree *tree = builder->tree;
	uint32_t node = tree->nodes.items[parent].recent_child;
	if (node && tree->nodes.items[node].group == group)
		return node;
	node = map_get(&builder->node_by_link, pack_pair(parent, group));
	if (!node) {
		node = tree->nodes.count;
		vector_push(&tree->nodes,
			    (struct tree_node){parent, group, tree->nodes.items[parent].depth + 1});
		map_put(&builder->node_by_link, pack_pair(parent, group), node);
	}
	return tree->nodes.items[parent].recent_child = node;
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

/* Returns whether it stopped at `depth` with steps left. */
static bool descend(struct builder *builder, struct descent *descent, size_t depth)
{
	struct call_tree *tree = builder->tree;
	const struct selection *selection = builder->selection;
	const struct bucket *bucket = descent->bucket;
	step_list *path = &builder->path;
	selection_folded_path(selection, bucket, path);
	for (; descent->steps_done < path->count; descent->steps_done++) {
		size_t i = descent->steps_done;
		const struct step *step =
			&path->items[builder->from_leaves ? path->count - 1 - i : i];
		if (leaves_trail(selection, i, step->place))
			return false;
		uint32_t group = groups_find(&tree->groups, bucket, step->place);
		if (!builder->shows_calls && group == tree->nodes.items[descent->node].group)
			continue;
		if (tree->nodes.items[descent->node].depth == depth)
			return true;
		descent->node = child_of(builder, descent->node, group);
		if (builder->from_leaves)
			tally_add(&tree->tally, descent->node, bucket, true);
		vote_for_kind(&tree->nodes.items[descent->node],
			      step_code_kind(selection->profile, step),
			      bucket_lead(selection, bucket));
	}
	return false;
}

/* Takes every stack as far as `depth`, and keeps those that are wanted beyond it. */
static void deepen(struct builder *builder, size_t depth)
{
	struct call_tree *tree = builder->tree;
	size_t kept = 0;
	vector_each(descent, &builder->descents) {
		bool goes_on = descend(builder, descent, depth);
		/* From the roots there is one pass, and the nodes above get theirs afterwards. */
		if (!builder->from_leaves)
			tally_add(&tree->tally, descent->node, descent->bucket,
				  descent->steps_done == builder->path.count);
		if (goes_on)
			builder->descents.items[kept++] = *descent;
	}
	builder->descents.count = kept;
	kept = 0;
	uint64_t base = call_tree_base(tree);
	vector_each(descent, &builder->descents) {
		if (depth < builder->depth_limit &&
		    percent_of(tally_amount(&tree->tally, descent->node).total, base) >=
			    builder->selection->query->min_percent)
			builder->descents.items[kept++] = *descent;
		else
			tree->nodes.items[descent->node].is_cut |=
				bucket_lead(builder->selection, descent->bucket) > 0;
	}
	builder->descents.count = kept;
}

void call_tree_init(struct call_tree *tree, const struct selection *selection, bool from_leaves)
{
	*tree = (struct call_tree){.tally = {selection}};
	groups_init(&tree->groups, selection, true);
	vector_extend_to(&tree->nodes, 1);
	const struct query *query = selection->query;
	AUTO(builder)
	struct builder builder = {tree, selection, from_leaves,
				  query_groups_by(&tree->groups.query, KEY_function) ||
					  query_groups_by(&tree->groups.query, KEY_source_line),
				  query->depth ? query->trail.count + query->depth : SIZE_MAX};
	vector_each(bucket, &selection->buckets) {
		uint32_t leaf = selection_leaf(selection, bucket, &builder.path);
		if (pins_admit_place(selection->profile, query, leaf) &&
		    !(from_leaves && leaves_trail(selection, 0, leaf)))
			vector_push(&builder.descents, (struct descent){bucket});
	}
	/* Callers share little, so nearly all of an inverted tree is too thin to be drawn. */
	bool is_pruned =
		from_leaves && query->identifies_rows && query->min_percent > 0 && !query->search;
	for (size_t depth = is_pruned ? query->trail.count + 1 : SIZE_MAX; builder.descents.count;
	     depth *= 4)
		deepen(&builder, MIN(depth, builder.depth_limit));
	for (uint32_t id = tree->nodes.count; !from_leaves && id-- > 1;)
		tally_roll_up(&tree->tally, id, tree->nodes.items[id].parent);
}

uint64_t call_tree_base(const struct call_tree *tree)
{
	const struct selection *selection = tree->tally.selection;
	for (uint32_t id = 1; selection->query->trail.count && id < tree->nodes.count; id++)
		if (tree->nodes.items[id].depth == selection->query->trail.count)
			return tally_amount(&tree->tally, id).total;
	return selection->totals[selection->metric];
}

void call_tree_deinit(struct call_tree *tree)
{
	groups_deinit(&tree->groups);
	tally_deinit(&tree->tally);
	vector_free(&tree->nodes);
}
