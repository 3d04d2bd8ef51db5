/* One frame's registers, and the copy of the stack that they point into. */
#pragma once

#include "base/cursor.h"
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
};

static inline struct value frame_state_register(const struct frame_state *state, uint64_t number,
						int64_t offset)
{
	if (!register_is_known(&state->registers, number))
		return (struct value){VALUE_UNKNOWABLE, 0};
	return (struct value){VALUE_KNOWN, state->registers.value[number] + (uint64_t)offset};
}

static inline struct value frame_state_load(const struct frame_state *state, uint64_t address,
					    size_t size)
{
	struct cursor cursor = cursor_at(state->stack->bytes, address - state->stack->start.v);
	uint64_t value = take_unsigned(&cursor, size);
	return cursor.failed ? (struct value){VALUE_OUTSIDE_COPY, address}
			     : (struct value){VALUE_KNOWN, value};
}
