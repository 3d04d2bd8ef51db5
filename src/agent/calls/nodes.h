/* The tree of each thread's call paths, in the memory that the collector reads. */
#pragma once

#include "agent/thread.h"

enum {
	NODE_BUCKET_BITS = 18
};

struct node_index {
	_Alignas(LARGEST_PAGE) uint32_t buckets[1 << NODE_BUCKET_BITS];
};

OURS struct node_index node_index;

static inline struct call_node *node_at(uint32_t index)
{
	return &agent_link.memory->nodes[index];
}

static inline uint32_t *bucket_of_node(uint32_t parent, uint32_t function, uint32_t task)
{
	return &node_index.buckets[bucket_of(pack_pair(parent, function + (task << 20)),
					     NODE_BUCKET_BITS)];
}

/* 0 if there is none. */
static inline uint32_t node_find(uint32_t parent, uint32_t function, uint32_t task)
{
	uint32_t index = SHARED_LOAD(*bucket_of_node(parent, function, task));
	for (const struct call_node *node; index; index = node->next_in_bucket) {
		node = node_at(index);
		if (node->parent == parent && node->function == function && node->task == task)
			break;
	}
	return index;
}

/* These give 0 if there is no room. The first leaves some for the others, which a handler may use.
 */
uint32_t node_add_to_path(struct call_state *calls, uint32_t parent, uint32_t function,
			  uint32_t task);
uint32_t node_add(uint32_t parent, uint32_t function, uint32_t task);
/* For a call whose callers cannot be recorded. `reason` is a special function. */
uint32_t node_without_callers(uint32_t root, uint32_t reason, uint32_t function, uint32_t task);
