/* The selected stacks, merged from their roots or from their leaves. */
#pragma once

#include "query/groups.h"
#include "query/tally.h"

struct tree_node {
	uint32_t parent, group;
};

/* Node 0 is above the roots. A parent comes before its children, and a node is its row in `tally`.
 */
struct call_tree {
	struct groups groups;
	struct tally tally;
	VECTOR(struct tree_node) nodes;
};

/* From the leaves, a node's self amount is that of its root, when called through it. */
void call_tree_init(struct call_tree *tree, const struct selection *selection, bool from_leaves);
void call_tree_deinit(struct call_tree *tree);
