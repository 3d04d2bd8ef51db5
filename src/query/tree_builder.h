/* Builds the call tree of one slice of buckets after another. */
#pragma once

#include "query/bucket_slices.h"
#include "query/call_tree.h"

enum {
	MOST_TREE_NODES = 8000000, /* with their rows, about 2 GB */
};

/* A stack on its way into the tree. */
struct descent {
	const struct bucket *bucket;
	uint32_t node, steps_done;
};

/* A step of the last path from the roots. */
struct tree_level {
	uint32_t place, node;
	uint64_t weight; /* that has passed it since it was entered */
};

struct tree_builder {
	struct call_tree tree;
	const struct selection *selection;
	bool from_leaves;
	bool shows_calls; /* a call within one module or file is not a level of a tree of those */
	size_t depth_limit;
	bool skips_thin_nodes;
	uint64_t least_weight; /* below it, a node is known to miss the query's limit */
	struct map node_by_link;
	VECTOR(struct descent) descents;
	VECTOR(struct tree_level) levels;
	struct recent_path recent;
	step_list scratch;
};

void tree_builder_init(struct tree_builder *builder, const struct selection *selection,
		       bool from_leaves);
void tree_builder_deinit(struct tree_builder *builder);
/* In place of the last tree. Returns whether it fits. */
MUST_CHECK bool tree_builder_build(struct tree_builder *builder, struct bucket_slice slice);

static inline bool tree_has_threshold(const struct query *query)
{
	return query->min_percent > 0 && !query->search;
}
