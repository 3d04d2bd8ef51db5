#include "agent/calls/nodes.h"

enum {
	/* Threads take several at a time, so that no two share a cache line. */
	NODES_AT_A_TIME = 16,
	MOST_NODES_OF_PATHS = MOST_CALL_NODES / 8 * 7,
};

struct node_index node_index;

static uint32_t reserve(uint32_t count, uint32_t limit)
{
	uint32_t *taken = &agent_link.memory->node_count;
	uint32_t first = SHARED_LOAD(*taken) < limit ? SHARED_ADD(*taken, count) + 2 : limit;
	return first + count <= limit ? first : 0;
}

static uint32_t fill(uint32_t index, uint32_t parent, uint32_t function, uint32_t task)
{
	if (!index)
		return 0;
	struct call_node *node = node_at(index);
	uint32_t *bucket = bucket_of_node(parent, function, task);
	node->parent = parent;
	node->task = task;
	SHARED_STORE(node->function, function);
	node->next_in_bucket = SHARED_LOAD(*bucket);
	while (!SHARED_SWAP(*bucket, node->next_in_bucket, index))
		continue;
	return index;
}

uint32_t node_add_to_path(struct call_state *calls, uint32_t parent, uint32_t function,
			  uint32_t task)
{
	if (calls->next_node == calls->end_of_nodes || calls->next_node < parent) {
		uint32_t first = reserve(NODES_AT_A_TIME, MOST_NODES_OF_PATHS);
		if (!first)
			return 0;
		calls->next_node = first;
		calls->end_of_nodes = first + NODES_AT_A_TIME;
	}
	return fill(calls->next_node++, parent, function, task);
}

uint32_t node_add(uint32_t parent, uint32_t function, uint32_t task)
{
	return fill(reserve(2, MOST_CALL_NODES), parent, function, task);
}

uint32_t node_without_callers(uint32_t root, uint32_t reason, uint32_t function, uint32_t task)
{
	uint32_t mark = node_find(root, reason, 0) ?: node_add(root, reason, 0);
	return mark ? node_find(mark, function, task) ?: node_add(mark, function, task) : 0;
}
