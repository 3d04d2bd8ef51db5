#include "engines/stack_copier.h"

#include "engines/memory.h"
#include "engines/stack_bounds.h"

enum {
	SIGNAL_FRAME_SEARCH = 64 << 10
};

uint64_t main_stack_end_of(uint64_t first_sp)
{
	return first_sp + MAIN_STACK_SLACK;
}

static ALWAYS_INLINE bool read_target(uint32_t tid, uint64_t address, void *out, uint32_t size)
{
	return memory_read(tid, address, out, size) == size;
}

static struct stack_copy copy_span(uint32_t tid, struct stack_span span, uint64_t limit,
				   struct buffer *bytes)
{
	uint64_t size = size_to_copy(span, limit);
	vector_reserve(bytes, size);
	bytes->count = memory_read(tid, span.start, bytes->items, size);
	return (struct stack_copy){{span.start},
				   buffer_bytes(bytes),
				   bytes->count == size && span.start + size != span.end};
}

/* Nothing tells a tracer of an alternate stack but the frame that the kernel left on it. */
static uint64_t find_interrupted_sp(const struct stack_copy *stack)
{
	struct signal_context context;
	size_t end = MIN(stack->bytes.size, (size_t)SIGNAL_FRAME_SEARCH);
	for (size_t at = -stack->start.v % 16; at + SIGNAL_CONTEXT_SP + 8 <= end; at += 16) {
		uint64_t sp;
		memcpy(&context, stack->bytes.data + at, sizeof(context));
		memcpy(&sp, stack->bytes.data + at + SIGNAL_CONTEXT_SP, sizeof(sp));
		if (signal_context_may_hold(&context, stack->start.v) &&
		    signal_sp_if_elsewhere(&context, sp))
			return sp;
	}
	return 0;
}

uint64_t stack_copier_fill(struct stack_copier *copier, uint64_t thread_pointer,
			   uint64_t main_stack_end, struct snapshot *snapshot)
{
	uint32_t tid = snapshot->tid;
	const uint64_t *values = snapshot->registers.value;
	struct stack_clues clues = {tid, tid == snapshot->pid, main_stack_end, thread_pointer,
				    values[REG_GOROUTINE]};
	struct stack_span suspended = {0};
	struct stack_span current = {values[REG_SP],
				     end_of_stack(&clues, values[REG_SP], &suspended)};
	snapshot->stack = copy_span(tid, current, copier->limit, &copier->current);
	uint64_t interrupted = suspended.start ? 0 : find_interrupted_sp(&snapshot->stack);
	if (interrupted)
		suspended =
			(struct stack_span){interrupted, end_of_native_stack(&clues, interrupted)};
	copier->suspended_bytes.count = 0;
	if (suspended.start) {
		copier->suspended =
			copy_span(tid, suspended, copier->limit, &copier->suspended_bytes);
		snapshot->stack.suspended = &copier->suspended;
	}
	uint64_t script_cost = script_reader_fill(&copier->scripts, thread_pointer, snapshot);
	return thinning_for(script_cost + copier->current.count + copier->suspended_bytes.count,
			    copier->interval);
}

void stack_copier_deinit(struct stack_copier *copier)
{
	script_reader_deinit(&copier->scripts);
	buffer_deinit(&copier->current);
	buffer_deinit(&copier->suspended_bytes);
}
