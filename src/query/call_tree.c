#include "query/call_tree.h"

#include "query/weights.h"

enum {
	/* Below this many buckets, the whole tree is built in a tenth of a second or so. */
	MANY_BUCKETS = 1 << 17,
	DESCENTS_PER_SLOT = 4,
	DESCENTS_AHEAD = 8,
	MOST_NODES = 8000000, /* with their rows, about 2 GB */
};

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
	bool skips_thin_nodes;
	uint64_t least_weight; /* below it, a node is known to miss the query's limit */
	struct map node_by_link;
	VECTOR(struct descent) descents;
	const step_list *path; /* of the last descent */
	step_list scratch;
};

static void builder_deinit(struct builder *builder)
{
	map_deinit(&builder->node_by_link);
	vector_free(&builder->descents);
	vector_free(&builder->scratch);
}

/* Most nodes have one child, so only those with more are in the map. */
static uint32_t child_of(struct builder *builder, uint32_t parent, uint32_t group)
{
	struct call_tree *tree = builder->tree;
	struct tree_node *above = &tree->nodes.items[parent];
	uint32_t recent = above->recent_child;
	if (recent && tree->nodes.items[recent].group == group)
		return recent;
	if (recent && !above->is_forked)
		map_put(&builder->node_by_link, pack_pair(parent, tree->nodes.items[recent].group),
			recent);
	above->is_forked = recent;
	uint32_t known = recent ? map_get(&builder->node_by_link, pack_pair(parent, group)) : 0;
	uint32_t node = above->recent_child = known ?: tree->nodes.count;
	if (known)
		return known;
	if (recent)
		map_put(&builder->node_by_link, pack_pair(parent, group), node);
	vector_push(&tree->nodes, (struct tree_node){parent, group, above->depth + 1});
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

static const step_list *path_of_bucket(struct builder *builder, const struct bucket *bucket)
{
	const struct selection *selection = builder->selection;
	if (!selection->query->folds_recursion)
		return path_after(selection->profile->recent_path, selection->profile,
				  selection->query, bucket->stack, &builder->scratch);
	selection_folded_path(selection, bucket, &builder->scratch);
	return &builder->scratch;
}

/* Returns whether it stopped at `depth` with steps left. */
static bool descend(struct builder *builder, struct descent *descent, size_t depth)
{
	struct call_tree *tree = builder->tree;
	const struct selection *selection = builder->selection;
	const struct bucket *bucket = descent->bucket;
	const step_list *path = builder->path = path_of_bucket(builder, bucket);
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

static bool is_thick(const struct builder *builder, uint64_t weight, uint64_t base)
{
	return weight >= builder->least_weight &&
	       percent_of(weight, base) >= builder->selection->query->min_percent;
}

/* From the roots, the nodes above get theirs once all stacks have stopped. */
static void stop_descent(struct builder *builder, const struct descent *descent, bool is_at_end)
{
	if (!builder->from_leaves)
		tally_add(&builder->tree->tally, descent->node, descent->bucket, is_at_end);
}

/* 0 for none. */
static size_t row_limit(const struct query *query)
{
	return query->limit ? query->limit + query->trail.count : 0;
}

/* Each node weighs at least what has passed through it, so the limit cuts no lower than among
 * those. */
static uint64_t least_weight_for_limit(const struct builder *builder, weight_list *arrived,
				       size_t depth)
{
	const struct selection *selection = builder->selection;
	const struct query *query = selection->query;
	if (!builder->skips_thin_nodes || !query->limit ||
	    (depth > 1 && call_tree_limits_only_roots(query, builder->from_leaves)))
		return 0;
	for (uint32_t id = arrived->count; id-- > 1;)
		metrics_combine(&selection->profile->metrics, selection->metric,
				&arrived->items[builder->tree->nodes.items[id].parent],
				arrived->items[id]);
	return MAX(builder->least_weight,
		   weight_in_place(arrived->items + 1, arrived->count - 1, row_limit(query)));
}

/* Takes every stack as far as `depth`, and keeps those that are wanted beyond it. */
static void deepen(struct builder *builder, size_t depth)
{
	struct call_tree *tree = builder->tree;
	const struct selection *selection = builder->selection;
	AUTO_VECTOR weight_list arrived = {0}; /* by node */
	size_t kept = 0;
	vector_each(descent, &builder->descents) {
		if (tree->nodes.count > MOST_NODES)
			return;
		if (descent + DESCENTS_AHEAD < vector_last(&builder->descents))
			bucket_read_ahead(selection, descent[DESCENTS_AHEAD].bucket);
		if (descend(builder, descent, depth))
			builder->descents.items[kept++] = *descent;
		else
			stop_descent(builder, descent, descent->steps_done == builder->path->count);
		vector_extend_to(&arrived, tree->nodes.count);
		metrics_combine(&selection->profile->metrics, selection->metric,
				&arrived.items[descent->node],
				bucket_lead(selection, descent->bucket));
	}
	builder->descents.count = kept;
	kept = 0;
	uint64_t base = call_tree_base(tree);
	builder->least_weight = least_weight_for_limit(builder, &arrived, depth);
	vector_each(descent, &builder->descents) {
		if (depth < builder->depth_limit &&
		    is_thick(builder, arrived.items[descent->node], base)) {
			builder->descents.items[kept++] = *descent;
			continue;
		}
		stop_descent(builder, descent, false);
		tree->lacks_thin_nodes |= builder->skips_thin_nodes && depth < builder->depth_limit;
		tree->nodes.items[descent->node].is_cut |=
			bucket_lead(selection, descent->bucket) > 0;
	}
	builder->descents.count = kept;
}

static void start_descents(struct builder *builder)
{
	const struct selection *selection = builder->selection;
	vector_each(bucket, &selection->buckets) {
		uint32_t leaf = selection_leaf(selection, bucket, &builder->scratch);
		if (pins_admit_place(selection->profile, selection->query, leaf) &&
		    !(builder->from_leaves && leaves_trail(selection, 0, leaf)))
			vector_push(&builder->descents, (struct descent){bucket});
	}
}

/*
 * An inverted tree may have a million roots, so they are first weighed by a hash. No root outweighs
 * the sum of its slot, and each slot has a root with at least its heaviest stack.
 */
static void drop_thin_roots(struct builder *builder)
{
	const struct selection *selection = builder->selection;
	size_t slot_count = 1;
	while (slot_count * DESCENTS_PER_SLOT < builder->descents.count)
		slot_count *= 2;
	AUTO_FREE uint64_t *sums = must_calloc(slot_count, sizeof(*sums));
	AUTO_FREE uint64_t *heaviest = must_calloc(slot_count, sizeof(*heaviest));
	AUTO_VECTOR id_list slots = {0}; /* by descent */
	vector_each(descent, &builder->descents) {
		uint32_t leaf = selection_leaf(selection, descent->bucket, &builder->scratch);
		uint64_t root = groups_key(&builder->tree->groups, descent->bucket, leaf);
		vector_push(&slots, hash_integer(root) & (slot_count - 1));
	}
	for (size_t i = 0; i < slots.count; i++) {
		uint64_t weight = bucket_lead(selection, builder->descents.items[i].bucket);
		sums[slots.items[i]] += weight;
		heaviest[slots.items[i]] = MAX(heaviest[slots.items[i]], weight);
	}
	builder->least_weight = weight_in_place(heaviest, slot_count, row_limit(selection->query));
	size_t kept = 0;
	for (size_t i = 0; i < slots.count; i++)
		if (is_thick(builder, sums[slots.items[i]], selection->totals[selection->metric]))
			builder->descents.items[kept++] = builder->descents.items[i];
	builder->tree->lacks_thin_nodes = kept < slots.count;
	builder->descents.count = kept;
}

static bool has_threshold(const struct query *query)
{
	return query->min_percent > 0 && !query->search;
}

/* Near the roots a round costs more than its nodes, and further down the other way round. */
static size_t next_depth(size_t depth)
{
	return depth < 16 ? depth * 4 : depth + depth / 4;
}

/* Returns whether it fits. */
static bool build(struct call_tree *tree, const struct selection *selection, bool from_leaves,
		  bool skips_thin_nodes)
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
	builder.skips_thin_nodes = skips_thin_nodes;
	start_descents(&builder);
	if (from_leaves && skips_thin_nodes)
		drop_thin_roots(&builder);
	/* Callers share little, so nearly all of an inverted tree is too thin to be drawn. */
	bool is_pruned = builder.skips_thin_nodes ||
			 (has_threshold(query) && from_leaves && query->identifies_rows);
	for (size_t depth = is_pruned ? query->trail.count + 1 : SIZE_MAX; builder.descents.count;
	     depth = next_depth(depth)) {
		deepen(&builder, MIN(depth, builder.depth_limit));
		if (tree->nodes.count > MOST_NODES)
			return false;
	}
	for (uint32_t id = tree->nodes.count; !from_leaves && id-- > 1;)
		tally_roll_up(&tree->tally, id, tree->nodes.items[id].parent);
	return true;
}

struct error *call_tree_init(struct call_tree *tree, const struct selection *selection,
			     bool from_leaves)
{
	const struct query *query = selection->query;
	bool can_skip = has_threshold(query) || (query->limit && !query->search);
	bool skips =
		can_skip && query->may_skip_counting && selection->buckets.count > MANY_BUCKETS;
	if (build(tree, selection, from_leaves, skips))
		return NULL;
	call_tree_deinit(tree);
	if (!skips && can_skip && build(tree, selection, from_leaves, true))
		return NULL;
	return error_remedy(error_usage("this tree has over %d million rows", MOST_NODES / 1000000),
			    "ask for fewer, with --min-percent 0.01, --depth or a filter");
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
	*tree = (struct call_tree){0};
}
