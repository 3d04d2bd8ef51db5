/* A loop is a block that a depth-first walk comes back to, with those that lead back to it. */
#include "symbols/loops.h"

#include "base/text.h"

typedef VECTOR(uint32_t) block_list;

struct block {
	const struct listed_instruction *first, *last;
	block_list successors, predecessors;
	uint32_t entered, left; /* when the walk did; 0 if it never came here */
	uint32_t next_successor;
	uint32_t head; /* of the outermost loop so far that has taken it in */
};

struct graph {
	const struct code_range *range;
	struct loop_map *map;
	VECTOR(struct block) blocks; /* from 1 */
	block_list preorder;
	uint32_t clock;
};

static void graph_deinit(struct graph *graph)
{
	vector_each(block, &graph->blocks) {
		vector_free(&block->successors);
		vector_free(&block->predecessors);
	}
	vector_free(&graph->blocks);
	vector_free(&graph->preorder);
}

static void connect(struct graph *graph, uint32_t from, uint32_t to)
{
	vector_push(&graph->blocks.items[from].successors, to);
	vector_push(&graph->blocks.items[to].predecessors, from);
}

/* What follows such a call is unrelated code, and would close a loop that is none. */
static bool never_returns(const struct code_range *range, const struct listed_instruction *call)
{
	static const char *const starts[] = {"abort@",		 "exit@",
					     "_exit@",		 "__assert_fail",
					     "__stack_chk_fail", "__cxa_throw",
					     "__cxa_rethrow",	 "_Unwind_Resume",
					     "std::__throw_",	 "core::panicking::",
					     "runtime.panic",	 "runtime.gopanic"};
	struct {
		const struct branch_target *items;
		size_t count;
	} targets = {range->targets, range->target_count};
	const struct branch_target *target = vector_floor(&targets, offset, call->offset);
	array_each(start, starts)
		if (target && target->offset == call->offset &&
		    text_starts_with(target->name, *start))
			return true;
	return false;
}

static bool is_dead_end(const struct graph *graph, const struct block *block)
{
	for (const struct listed_instruction *at = block->first; at <= block->last; at++)
		if (at->decoded.flow == FLOW_STOP ||
		    (at->decoded.flow == FLOW_CALL && never_returns(graph->range, at)))
			return true;
	return false;
}

static void connect_block(struct graph *graph, uint32_t id)
{
	const struct block *block = &graph->blocks.items[id];
	struct instruction last = block->last->decoded;
	if (is_dead_end(graph, block))
		return;
	const struct listed_instruction *landing =
		last.flow == FLOW_JUMP && last.target_kind == TARGET_ADDRESS
			? instruction_holding(graph->range, &graph->map->instructions, last.target)
			: NULL;
	if ((last.flow != FLOW_JUMP || last.is_conditional) && id + 1 < graph->blocks.count)
		connect(graph, id, id + 1);
	if (landing)
		connect(graph, id, landing->block);
}

/* A jump table is not saved, so its cases are taken to be the blocks that nothing else leads to. */
static void connect_cases(struct graph *graph)
{
	uint32_t dispatch = 0;
	for (int turn = 0; turn < 2; turn++) {
		for (uint32_t id = 1; id < graph->blocks.count; id++) {
			const struct block *block = &graph->blocks.items[id];
			if (dispatch && id > 1 && !block->predecessors.count)
				connect(graph, dispatch, id);
			if (block->last->decoded.flow == FLOW_JUMP &&
			    block->last->decoded.target_kind == TARGET_NONE)
				dispatch = id;
		}
	}
}

static void build(struct graph *graph)
{
	vector_each(instruction, &graph->map->instructions) {
		vector_extend_to(&graph->blocks, instruction->block + 1);
		struct block *block = vector_last(&graph->blocks);
		block->first = block->first ?: instruction;
		block->last = instruction;
	}
	for (uint32_t id = 1; id < graph->blocks.count; id++)
		connect_block(graph, id);
	connect_cases(graph);
}

static void walk_from(struct graph *graph, uint32_t root)
{
	AUTO_VECTOR block_list path = {0};
	for (uint32_t next = root; next || path.count;) {
		if (next && !graph->blocks.items[next].entered) {
			graph->blocks.items[next].entered = ++graph->clock;
			vector_push(&graph->preorder, next);
			vector_push(&path, next);
		}
		if (!path.count)
			return;
		struct block *block = &graph->blocks.items[*vector_last(&path)];
		next = block->next_successor < block->successors.count
			       ? block->successors.items[block->next_successor++]
			       : 0;
		if (!next) {
			block->left = ++graph->clock;
			path.count--;
		}
	}
}

static bool is_below(const struct graph *graph, uint32_t id, uint32_t head)
{
	const struct block *block = &graph->blocks.items[id], *top = &graph->blocks.items[head];
	return block->entered >= top->entered && block->left <= top->left;
}

static uint32_t outermost_head(const struct graph *graph, uint32_t id)
{
	while (graph->blocks.items[id].head)
		id = graph->blocks.items[id].head;
	return id;
}

/* Inner loops have been found, and each stands as its head. */
static void find_loop(struct graph *graph, uint32_t head)
{
	struct loop_map *map = graph->map;
	AUTO_VECTOR block_list pending = {0};
	vector_each(from, &graph->blocks.items[head].predecessors)
		if (is_below(graph, *from, head))
			vector_push(&pending, *from);
	if (!pending.count)
		return;
	vector_push(&map->loops,
		    (struct loop){0, graph->blocks.items[head].first->offset,
				  graph->blocks.items[*vector_last(&pending)].last->offset});
	map->loop_by_block.items[head] = map->loops.count;
	while (pending.count) {
		uint32_t id = outermost_head(graph, pending.items[--pending.count]);
		if (id == head)
			continue;
		graph->blocks.items[id].head = head;
		uint32_t *own = &map->loop_by_block.items[id];
		*(*own ? &map->loops.items[*own - 1].outer : own) = map->loops.count;
		vector_each(from, &graph->blocks.items[id].predecessors)
			if (is_below(graph, *from, head))
				vector_push(&pending, *from);
	}
}

static bool is_inside(const struct loop_map *map, uint32_t block, uint32_t loop)
{
	uint32_t own = map->loop_by_block.items[block];
	while (own && own != loop)
		own = map->loops.items[own - 1].outer;
	return own;
}

/* Compilers put the test of a loop's condition last, so that has the line of the statement. */
static void find_latches(const struct graph *graph)
{
	struct loop_map *map = graph->map;
	for (uint32_t id = 1; id < graph->blocks.count; id++) {
		uint32_t loop = map->loop_by_block.items[id];
		vector_each(to, &graph->blocks.items[id].successors)
			if (loop && !is_inside(map, *to, loop) &&
			    graph->blocks.items[id].last->decoded.is_conditional)
				map->loops.items[loop - 1].latch =
					graph->blocks.items[id].last->offset;
	}
}

void loop_map_init(struct loop_map *map, const struct code_range *range)
{
	*map = (struct loop_map){0};
	blocks_of_range(range, &map->instructions);
	AUTO(graph) struct graph graph = {range, map};
	build(&graph);
	vector_extend_to(&map->loop_by_block, graph.blocks.count);
	for (uint32_t id = 1; id < graph.blocks.count; id++)
		walk_from(&graph, id);
	for (size_t i = graph.preorder.count; i-- > 0;)
		find_loop(&graph, graph.preorder.items[i]);
	find_latches(&graph);
}

void loop_map_deinit(struct loop_map *map)
{
	vector_free(&map->instructions);
	vector_free(&map->loops);
	vector_free(&map->loop_by_block);
}
