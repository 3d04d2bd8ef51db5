#include "query/tree_builder.h"

#include "query/weights.h"

enum {
	DESCENTS_AHEAD = 8,
};

void tree_builder_init(struct tree_builder *builder, const struct selection *selection,
		       bool from_leaves)
{
	const struct query *query = selection->query;
	*builder = (struct tree_builder){{.tally = {selection}}, selection, from_leaves};
	struct groups *groups = &builder->tree.groups;
	groups_init(groups, selection, true);
	builder->shows_calls = query_groups_by(&groups->query, KEY_function) ||
			       query_groups_by(&groups->query, KEY_source_line);
	builder->depth_limit = query->depth ? query->trail.count + query->depth : SIZE_MAX;
}

void tree_builder_deinit(struct tree_builder *builder)
{
	call_tree_deinit(&builder->tree);
	map_deinit(&builder->node_by_link);
	vector_free(&builder->descents);
	vector_free(&builder->levels);
	recent_path_deinit(&builder->recent);
	vector_free(&builder->scratch);
}

/* Most nodes have one child, so only those with more are in the map. */
static uint32_t child_of(struct tree_builder *builder, uint32_t parent, uint32_t group)
{
	struct call_tree *tree = &builder->tree;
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

static const step_list *path_of_bucket(struct tree_builder *builder, const struct bucket *bucket)
{
	const struct selection *selection = builder->selection;
	return folded_path_after(&builder->recent, selection->profile, selection->query,
				 bucket->stack, &builder->scratch);
}

static bool admits_path(const struct tree_builder *builder, const step_list *path)
{
	const struct selection *selection = builder->selection;
	uint32_t leaf = vector_last(path)->place;
	return (!selection->query->pins.count ||
		pins_admit_place(selection->profile, selection->query, leaf)) &&
	       !(builder->from_leaves && leaves_trail(selection, 0, leaf));
}

enum progress {
	PROGRESS_MADE,
	PROGRESS_WITHIN_NODE,
	PROGRESS_OFF_TRAIL,
	PROGRESS_TOO_DEEP,
};

static inline enum progress take_step(struct tree_builder *builder, struct descent *descent,
				      uint32_t place, size_t depth)
{
	struct call_tree *tree = &builder->tree;
	if (leaves_trail(builder->selection, descent->steps_done, place))
		return PROGRESS_OFF_TRAIL;
	const struct tree_node *node = &tree->nodes.items[descent->node];
	if (!builder->shows_calls &&
	    node->group == groups_find(&tree->groups, descent->bucket, place))
		return PROGRESS_WITHIN_NODE;
	if (node->depth == depth)
		return PROGRESS_TOO_DEEP;
	descent->node = child_of(builder, descent->node,
				 groups_find(&tree->groups, descent->bucket, place));
	return PROGRESS_MADE;
}

/* Returns whether it stopped at `depth` with steps left. */
static bool descend(struct tree_builder *builder, struct descent *descent, const step_list *path,
		    size_t depth)
{
	struct call_tree *tree = &builder->tree;
	const struct selection *selection = builder->selection;
	for (; descent->steps_done < path->count; descent->steps_done++) {
		size_t i = descent->steps_done;
		const struct step *step =
			&path->items[builder->from_leaves ? path->count - 1 - i : i];
		enum progress progress = take_step(builder, descent, step->place, depth);
		if (progress >= PROGRESS_OFF_TRAIL)
			return progress == PROGRESS_TOO_DEEP;
		if (progress == PROGRESS_WITHIN_NODE)
			continue;
		if (builder->from_leaves)
			tally_add(&tree->tally, descent->node, descent->bucket, true);
		vote_for_kind(&tree->nodes.items[descent->node],
			      step_code_kind(selection->profile, step),
			      bucket_lead(selection, descent->bucket));
	}
	return false;
}

/* From the roots, the nodes above get theirs once all stacks have stopped. */
static void stop_descent(struct tree_builder *builder, const struct descent *descent,
			 bool is_at_end)
{
	if (!builder->from_leaves)
		tally_add(&builder->tree.tally, descent->node, descent->bucket, is_at_end);
}

static void cut_descent(struct tree_builder *builder, const struct descent *descent)
{
	stop_descent(builder, descent, false);
	builder->tree.nodes.items[descent->node].is_cut |=
		bucket_lead(builder->selection, descent->bucket) > 0;
}

static void leave_levels(struct tree_builder *builder, size_t kept)
{
	while (builder->levels.count > kept) {
		struct tree_level left = builder->levels.items[--builder->levels.count];
		struct tree_level *above =
			builder->levels.count ? vector_last(&builder->levels) : NULL;
		if (above)
			above->weight += left.weight;
		if (!above || above->node != left.node)
			vote_for_kind(&builder->tree.nodes.items[left.node],
				      builder->selection->profile->places.items[left.place].kind,
				      left.weight);
	}
}

/* Takes only the steps that the last path did not. */
static void follow_from_roots(struct tree_builder *builder, const struct bucket *bucket,
			      const step_list *path)
{
	size_t most = MIN(builder->levels.count, path->count),
	       shared = MIN(builder->recent.shared, most);
	while (shared < most && builder->levels.items[shared].place == path->items[shared].place)
		shared++;
	leave_levels(builder, shared);
	struct descent descent = {bucket, shared ? vector_last(&builder->levels)->node : 0, shared};
	enum progress progress = PROGRESS_MADE;
	for (; descent.steps_done < path->count; descent.steps_done++) {
		uint32_t place = path->items[descent.steps_done].place;
		progress = take_step(builder, &descent, place, builder->depth_limit);
		if (progress >= PROGRESS_OFF_TRAIL)
			break;
		vector_push(&builder->levels, (struct tree_level){place, descent.node});
	}
	if (builder->levels.count)
		vector_last(&builder->levels)->weight += bucket_lead(builder->selection, bucket);
	if (progress == PROGRESS_TOO_DEEP)
		cut_descent(builder, &descent);
	else
		stop_descent(builder, &descent, progress != PROGRESS_OFF_TRAIL);
}

static bool fits(const struct tree_builder *builder)
{
	return builder->tree.nodes.count <= MOST_TREE_NODES;
}

static void sweep_from_roots(struct tree_builder *builder, struct bucket_slice slice)
{
	uint32_t last_class = 0;
	for (const uint32_t *turn = slice.first; turn < slice.end && fits(builder); turn++) {
		const struct bucket *bucket = bucket_in_turn(builder->selection, turn, slice.end);
		const step_list *path = path_of_bucket(builder, bucket);
		uint32_t class = groups_class_of_context(&builder->tree.groups, bucket->context);
		if (class != last_class)
			leave_levels(builder, 0);
		last_class = class;
		if (admits_path(builder, path))
			follow_from_roots(builder, bucket, path);
		else
			leave_levels(builder, builder->recent.shared);
	}
	leave_levels(builder, 0);
}

/* Each node weighs at least what has passed through it, so the limit cuts no lower than among
 * those. */
static void raise_least_weight(struct tree_builder *builder, weight_list *arrived, size_t depth)
{
	const struct selection *selection = builder->selection;
	const struct query *query = selection->query;
	if (!builder->skips_thin_nodes || !query->limit)
		return;
	/* All that is beneath a root that is shown may be shown too. */
	if (depth > 1 && call_tree_limits_only_roots(query, builder->from_leaves)) {
		builder->least_weight = 0;
		return;
	}
	AUTO(weight_floor)
	struct weight_floor floor = {call_tree_row_limit(query), builder->least_weight};
	for (uint32_t id = arrived->count; id-- > 1;) {
		weight_floor_add(&floor, arrived->items[id]);
		metrics_combine(&selection->profile->metrics, selection->metric,
				&arrived->items[builder->tree.nodes.items[id].parent],
				arrived->items[id]);
	}
	weight_floor_raise(&floor);
	builder->least_weight = floor.least;
}

static bool is_thick(const struct tree_builder *builder, uint64_t weight, uint64_t base)
{
	return weight >= builder->least_weight &&
	       percent_of(weight, base) >= builder->selection->query->min_percent;
}

static void keep_thick_descents(struct tree_builder *builder, const weight_list *arrived,
				size_t depth)
{
	uint64_t base = call_tree_base(&builder->tree);
	size_t kept = 0;
	vector_each(descent, &builder->descents) {
		if (depth < builder->depth_limit &&
		    is_thick(builder, arrived->items[descent->node], base)) {
			builder->descents.items[kept++] = *descent;
			continue;
		}
		cut_descent(builder, descent);
		builder->tree.lacks_thin_nodes |=
			builder->skips_thin_nodes && depth < builder->depth_limit;
	}
	builder->descents.count = kept;
}

/* Takes every stack as far as `depth`, and keeps those that are wanted beyond it. */
static void deepen(struct tree_builder *builder, size_t depth)
{
	const struct selection *selection = builder->selection;
	AUTO_VECTOR weight_list arrived = {0}; /* by node */
	size_t kept = 0;
	vector_each(descent, &builder->descents) {
		if (!fits(builder))
			return;
		if (descent + DESCENTS_AHEAD < vector_last(&builder->descents))
			bucket_read_ahead(selection, descent[DESCENTS_AHEAD].bucket);
		const step_list *path = path_of_bucket(builder, descent->bucket);
		if (!descent->steps_done && !admits_path(builder, path))
			continue;
		if (descend(builder, descent, path, depth))
			builder->descents.items[kept++] = *descent;
		else
			stop_descent(builder, descent, descent->steps_done == path->count);
		vector_extend_to(&arrived, builder->tree.nodes.count);
		metrics_combine(&selection->profile->metrics, selection->metric,
				&arrived.items[descent->node],
				bucket_lead(selection, descent->bucket));
	}
	builder->descents.count = kept;
	raise_least_weight(builder, &arrived, depth);
	keep_thick_descents(builder, &arrived, depth);
}

/* Near the roots a round costs more than its nodes, and further down the other way round. */
static size_t next_depth(size_t depth)
{
	return depth < 16 ? depth * 4 : depth + depth / 4;
}

/* Weighing the roots of an inverted tree takes only the leaves, and not the paths. */
static void drop_thin_roots(struct tree_builder *builder)
{
	const struct selection *selection = builder->selection;
	AUTO_VECTOR id_list roots = {0};       /* by descent */
	AUTO_VECTOR weight_list weights = {0}; /* by group */
	vector_each(descent, &builder->descents) {
		uint32_t leaf =
			leaf_of_stack(&builder->recent, selection->profile, selection->query,
				      descent->bucket->stack, &builder->scratch);
		uint32_t root = groups_find(&builder->tree.groups, descent->bucket, leaf);
		vector_push(&roots, root);
		vector_extend_to(&weights, root + 1);
		weights.items[root] += bucket_lead(selection, descent->bucket);
	}
	builder->descents.count = 0;
	for (size_t i = 0; i < roots.count; i++)
		if (is_thick(builder, weights.items[roots.items[i]],
			     selection->totals[selection->metric]))
			builder->descents.items[builder->descents.count++] =
				builder->descents.items[i];
	builder->tree.lacks_thin_nodes = builder->descents.count < roots.count;
}

static void build_in_rounds(struct tree_builder *builder, struct bucket_slice slice,
			    size_t first_depth)
{
	builder->descents.count = 0;
	for (const uint32_t *index = slice.first; index < slice.end; index++)
		vector_push(&builder->descents,
			    (struct descent){&builder->selection->buckets.items[*index]});
	if (builder->from_leaves && builder->skips_thin_nodes &&
	    !builder->selection->query->trail.count)
		drop_thin_roots(builder);
	for (size_t depth = first_depth; builder->descents.count && fits(builder);
	     depth = next_depth(depth))
		deepen(builder, MIN(depth, builder->depth_limit));
}

static void count_children(struct call_tree *tree)
{
	for (uint32_t id = 1; id < tree->nodes.count; id++) {
		struct tree_node *node = &tree->nodes.items[id];
		node->children += node->is_cut;
		tree->nodes.items[node->parent].children +=
			tally_amount(&tree->tally, id).total > 0;
	}
}

bool tree_builder_build(struct tree_builder *builder, struct bucket_slice slice)
{
	struct call_tree *tree = &builder->tree;
	const struct query *query = builder->selection->query;
	tree->nodes.count = 0;
	tree->lacks_thin_nodes = false;
	vector_extend_to(&tree->nodes, 1);
	tally_clear(&tree->tally);
	map_clear(&builder->node_by_link);
	/* Callers share little, so nearly all of an inverted tree is too thin to be drawn. */
	bool is_pruned =
		builder->skips_thin_nodes ||
		(tree_has_threshold(query) && builder->from_leaves && query->identifies_rows);
	tree->groups.has_contexts_in_turn = !is_pruned;
	if (is_pruned || builder->from_leaves)
		build_in_rounds(builder, slice, is_pruned ? query->trail.count + 1 : SIZE_MAX);
	else
		sweep_from_roots(builder, slice);
	tally_extend_to(&tree->tally, tree->nodes.count);
	for (uint32_t id = tree->nodes.count; !builder->from_leaves && id-- > 1;)
		tally_roll_up(&tree->tally, id, tree->nodes.items[id].parent);
	if (query->identifies_rows)
		count_children(tree);
	return fits(builder);
}
