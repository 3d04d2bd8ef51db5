/* Follows the blocks and mappings of one guest. */
#pragma once

#include "collector/agents/regions.h"
#include "collector/agents/told_stack.h"

struct heap_thread {
	struct told_stack stack;
	/* What it is resizing, or has just resized. */
	region_list resized;
	bool is_of_block, was_usable;
};

/* Zeroed but for its books, it is empty. */
struct heap_log {
	struct heap_books books;
	VECTOR(struct heap_thread) threads;
	struct map block_by_address; /* an index + 1 */
	VECTOR(struct holding) blocks;
	VECTOR(uint32_t) vacant_blocks;
	region_list regions;
};

void heap_log_add(struct heap_log *log, struct news *news);
/* Writes what is still held, and who held the peak. */
void heap_log_finish(struct heap_log *log);
