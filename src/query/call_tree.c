#include "query/call_tree.h"

#include "base/parallel.h"
#include "query/tree_builder.h"
#include "query/weights.h"

enum {
	/* Below this many buckets, the whole tree is built in a tenth of a second or so. */
	MANY_BUCKETS = 1 << 17,
};

/* Each is written all the time by a thread of its own. */
struct worker {
	struct tree_builder builder;
	size_t bucket_count;
	id_list thick;	       /* the nodes that may be shown */
	uint64_t least_weight; /* these two are as of its last turn */
	bool is_too_large_to_count;
	char gap_to_next[GAP_BETWEEN_WORKERS];
};

struct joining {
	struct call_tree *tree;
	const struct selection *selection;
	bool from_leaves;
	struct bucket_slices slices;
	struct weight_floor floor;
	size_t buckets_done;
	_Atomic bool overflows;
	struct worker workers[MOST_WORKERS];
};

static bool has_limit(const struct query *query)
{
	return query->limit && !query->search;
}

static bool counts_toward_limit(const struct joining *joining, const struct tree_node *node)
{
	return !node->parent ||
	       !call_tree_limits_only_roots(joining->selection->query, joining->from_leaves);
}

static bool can_skip(const struct query *query)
{
	return tree_has_threshold(query) || has_limit(query);
}

static bool may_skip_among(const struct query *query, size_t buckets)
{
	return can_skip(query) && query->may_skip_counting && buckets > MANY_BUCKETS;
}

static bool skips_thin_nodes(const struct joining *joining, const struct worker *worker)
{
	const struct selection *selection = joining->selection;
	/* From the roots, only a large slice is quicker without them. */
	return may_skip_among(selection->query, joining->from_leaves ? selection->buckets.count
								     : worker->bucket_count) ||
	       (can_skip(selection->query) && worker->is_too_large_to_count);
}

static bool misses_threshold(const struct selection *selection, uint64_t weight)
{
	return tree_has_threshold(selection->query) &&
	       percent_of(weight, selection->totals[selection->metric]) <
		       selection->query->min_percent;
}

static bool can_skip_slice(const struct selection *selection, struct bucket_slice slice)
{
	if (!may_skip_among(selection->query, selection->buckets.count) ||
	    !tree_has_threshold(selection->query) || selection->query->trail.count)
		return false;
	uint64_t weight = 0;
	for (const uint32_t *index = slice.first; index < slice.end; index++)
		weight += bucket_lead(selection, &selection->buckets.items[*index]);
	return misses_threshold(selection, weight);
}

static bool build(struct worker *worker, struct bucket_slice slice, bool skips)
{
	worker->builder.skips_thin_nodes = skips;
	worker->builder.least_weight = skips ? worker->least_weight : 0;
	return tree_builder_build(&worker->builder, slice);
}

/* The limit cuts no lower than within one slice. */
static void raise_least_weight(const struct joining *joining, struct worker *worker)
{
	const struct call_tree *tree = &worker->builder.tree;
	AUTO(weight_floor) struct weight_floor floor = {joining->floor.place, worker->least_weight};
	for (uint32_t id = 1; id < tree->nodes.count; id++)
		if (counts_toward_limit(joining, &tree->nodes.items[id]))
			weight_floor_add(&floor, tally_amount(&tree->tally, id).total);
	worker->least_weight = floor.least;
}

static void find_thick_nodes(const struct joining *joining, struct worker *worker)
{
	const struct call_tree *tree = &worker->builder.tree;
	const struct selection *selection = joining->selection;
	AUTO_FREE bool *is_thin = must_calloc(tree->nodes.count, sizeof(*is_thin));
	if (joining->floor.place && !worker->least_weight)
		raise_least_weight(joining, worker);
	worker->thick.count = 0;
	for (uint32_t id = 1; id < tree->nodes.count; id++) {
		const struct tree_node *node = &tree->nodes.items[id];
		uint64_t weight = tally_amount(&tree->tally, id).total;
		is_thin[id] =
			is_thin[node->parent] ||
			(weight < worker->least_weight && counts_toward_limit(joining, node)) ||
			misses_threshold(selection, weight);
		if (!is_thin[id])
			vector_push(&worker->thick, id);
	}
}

static void build_slice(void *context, size_t number, size_t index)
{
	struct joining *joining = context;
	struct worker *worker = &joining->workers[number];
	if (joining->overflows)
		return;
	if (!worker->builder.selection)
		tree_builder_init(&worker->builder, joining->selection, joining->from_leaves);
	groups_number_anew(&worker->builder.tree.groups);
	struct bucket_slice slice = joining->slices.list.items[index];
	worker->bucket_count = slice.end - slice.first;
	bool skips_all = can_skip_slice(joining->selection, slice);
	slice.end = skips_all ? slice.first : slice.end;
	bool skips = skips_thin_nodes(joining, worker);
	bool fits = build(worker, slice, skips);
	if (!fits && !skips && can_skip(joining->selection->query)) {
		tree_builder_deinit(&worker->builder);
		tree_builder_init(&worker->builder, joining->selection, joining->from_leaves);
		fits = build(worker, slice, true);
	}
	worker->builder.tree.lacks_thin_nodes |= skips_all;
	if (!fits)
		joining->overflows = true;
	else if (joining->slices.list.count > 1)
		find_thick_nodes(joining, worker);
}

static void copy_thick_nodes(struct joining *joining, const struct worker *worker)
{
	struct call_tree *whole = joining->tree;
	const struct call_tree *part = &worker->builder.tree;
	AUTO_FREE uint32_t *copies = must_calloc(part->nodes.count, sizeof(*copies));
	AUTO_FREE uint32_t *groups = must_calloc(part->groups.members.count + 1, sizeof(*groups));
	vector_each(id, &worker->thick) {
		struct tree_node node = part->nodes.items[*id];
		if (counts_toward_limit(joining, &node))
			weight_floor_add(&joining->floor, tally_amount(&part->tally, *id).total);
		if (!groups[node.group]) {
			vector_push(&whole->groups.members,
				    part->groups.members.items[node.group - 1]);
			groups[node.group] = whole->groups.members.count;
		}
		node.parent = copies[node.parent];
		node.group = groups[node.group];
		copies[*id] = whole->nodes.count;
		vector_push(&whole->nodes, node);
		tally_copy_row(&whole->tally, &part->tally, *id);
	}
	whole->nodes_left_out += part->nodes.count - 1 - worker->thick.count;
	whole->lacks_thin_nodes |= part->lacks_thin_nodes;
}

/* The slices so far stand for the rest. */
static bool heads_for_too_many_nodes(const struct joining *joining)
{
	size_t built = joining->tree->nodes.count + joining->tree->nodes_left_out;
	return built * joining->selection->buckets.count > MOST_TREE_NODES * joining->buckets_done;
}

static void join_slice(void *context, size_t number)
{
	struct joining *joining = context;
	struct worker *worker = &joining->workers[number];
	if (joining->overflows)
		return;
	if (joining->slices.list.count == 1) {
		struct call_tree empty = *joining->tree;
		*joining->tree = worker->builder.tree;
		worker->builder.tree = empty;
		return;
	}
	if (joining->tree->nodes.count + worker->thick.count > MOST_TREE_NODES) {
		joining->overflows = true;
		return;
	}
	copy_thick_nodes(joining, worker);
	joining->buckets_done += worker->bucket_count;
	worker->least_weight = MAX(worker->least_weight, joining->floor.least);
	worker->is_too_large_to_count |= joining->from_leaves && heads_for_too_many_nodes(joining);
}

struct error *call_tree_init(struct call_tree *tree, const struct selection *selection,
			     bool from_leaves)
{
	const struct query *query = selection->query;
	*tree = (struct call_tree){.tally = {selection}};
	groups_init(&tree->groups, selection, true);
	vector_extend_to(&tree->nodes, 1);
	tally_extend_to(&tree->tally, 1);
	struct joining joining = {tree, selection, from_leaves,
				  .floor = {has_limit(query) ? call_tree_row_limit(query) : 0}};
	bucket_slices_init(&joining.slices, &tree->groups);
	/* Shares are then of the trail's end, which other slices would not know. */
	if (query->trail.count && joining.slices.list.count) {
		joining.slices.list.items[0].end = vector_last(&joining.slices.list)->end;
		joining.slices.list.count = 1;
	}
	parallel_in_turn(joining.slices.list.count, build_slice, join_slice, &joining);
	array_each(worker, joining.workers) {
		tree_builder_deinit(&worker->builder);
		vector_free(&worker->thick);
	}
	bucket_slices_deinit(&joining.slices);
	weight_floor_deinit(&joining.floor);
	if (!joining.overflows)
		return NULL;
	return error_remedy(
		error_usage("this tree has over %d million rows", MOST_TREE_NODES / 1000000),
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
