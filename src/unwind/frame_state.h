/* One frame's registers, and the copy of the stack that they point into. */
#pragma once

#include "base/cursor.h"
#include "base/inline.h"
#include "model/snapshot.h"

enum value_status {
	VALUE_KNOWN,
	VALUE_OUTSIDE_COPY,
	VALUE_UNKNOWABLE, /* it needs a register that is lost, or its rule is malformed */
};

struct value {
	enum value_status status;
	uint64_t v; /* with VALUE_OUTSIDE_COPY, the address that could not be read */
};

struct frame_state {
	struct registers registers;
	const struct stack_copy *stack;
	enum instruction_set isa;
	uint64_t signature_bits;
};

static inline size_t frame_state_word_size(const struct frame_state *state)
{
	return state->isa == ISA_X86_32 ? 4 : 8;
}

static inline struct value frame_state_register(const struct frame_state *state, uint64_t number,
						int64_t offset)
{
	if (!register_is_known(&state->registers, number))
		return (struct value){VALUE_UNKNOWABLE, 0};
	return (struct value){VALUE_KNOWN, state->registers.value[number] + (uint64_t)offset};
}

static inline bool stack_copy_spans(const struct stack_copy *stack, uint64_t address)
{
	return stack && address - stack->start.v < stack->bytes.size;
}

static inline bool stack_copy_lacks_page(const struct stack_copy *stack, uint64_t address)
{
	return stack->has_page &&
	       !stack->has_page[address / STACK_PAGE_SIZE - stack->start.v / STACK_PAGE_SIZE];
}

static ALWAYS_INLINE struct value frame_state_load(const struct frame_state *state,
						   uint64_t address, size_t size)
{
	const struct stack_copy *stack = state->stack;
	if (!stack_copy_spans(stack, address) && stack->suspended)
		stack = stack->suspended;
	struct cursor cursor = cursor_at(stack->bytes, address - stack->start.v);
	/* Any other size is a call to memcpy. */
	uint64_t value = size == sizeof(value) ? take_u64(&cursor) : take_unsigned(&cursor, size);
	if (cursor.failed || (size && (stack_copy_lacks_page(stack, address) ||
				       stack_copy_lacks_page(stack, address + size - 1))))
		return (struct value){VALUE_OUTSIDE_COPY, address};
	return (struct value){VALUE_KNOWN, value};
}
