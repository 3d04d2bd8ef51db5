/* The selected stacks, merged from their roots or from their leaves. */
#pragma once

#include "query/groups.h"
#include "query/tally.h"

struct tree_node {
	uint32_t parent, group;
	uint32_t depth; /* 1 for a root */
	uint32_t recent_child;
	uint32_t children; /* that have weight, even if they are left out; if rows are identified */
	bool is_forked;	   /* it has more than one child */
	bool is_cut;	   /* it has children that were not built */
	uint8_t kind;	   /* the enum code_kind that has most of its weight, if one has */
	uint64_t kind_lead; /* over the other kinds */
};

/* Node 0 is above the roots. A parent comes before its children, and a node is its row in `tally`.
 */
struct call_tree {
	struct groups groups;
	struct tally tally;
	VECTOR(struct tree_node) nodes;
	size_t nodes_left_out;
	bool lacks_thin_nodes; /* which were not even counted */
};

/* From the leaves, a node's self amount is that of its root, when called through it. With a trail,
 * the tree has only its nodes and those beneath the last. */
MUST_CHECK struct error *call_tree_init(struct call_tree *tree, const struct selection *selection,
					bool from_leaves);
void call_tree_deinit(struct call_tree *tree);
/* What the least share of a node is a share of. */
uint64_t call_tree_base(const struct call_tree *tree);

/* 0 for none. */
static inline size_t call_tree_row_limit(const struct query *query)
{
	return query->limit ? query->limit + query->trail.count : 0;
}

static inline bool call_tree_limits_only_roots(const struct query *query, bool from_leaves)
{
	return from_leaves && !query->identifies_rows;
}

/* Whether a path is off the query's trail, if it has `place` at that index. */
static inline bool leaves_trail(const struct selection *selection, size_t index, uint32_t place)
{
	const struct query *query = selection->query;
	return index < query->trail.count &&
	       selection->profile->places.items[place].function != query->trail.items[index];
}
