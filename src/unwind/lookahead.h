/*
 * Finds the frame of generated x86-64 code, which has no tables, by following its instructions on
 * to a place where the frame is known: a return, or a call that its compiler has described. That is
 * exact also in a prologue, in an epilogue and between pushes.
 */
#pragma once

#include "model/snapshot.h"

/* An address, from the value that a register has at the start. */
struct stack_place {
	int32_t offset;
	bool is_known, is_from_frame_pointer;
};

struct frame_shape {
	struct stack_place return_address;
	struct stack_place saved_frame_pointer; /* not known while the register still has it */
};

struct generated_code {
	void *context;
	uint64_t start, end; /* a jump out of these is a tail call */
	/* The bytes from `address` on: a whole instruction, if there is one. */
	struct bytes (*fetch)(void *context, uint64_t address);
	/*
	 * If the call that returns there is described, the size of the frame, which starts with the
	 * return address and the frame pointer; else 0.
	 */
	uint64_t (*frame_size_at)(void *context, uint64_t return_address);
	bool has_jump_tables; /* so an indirect jump is no tail call */
};

/* Its return address is not known if no path leads anywhere. */
struct frame_shape lookahead_frame(const struct generated_code *code, uint64_t pc);
