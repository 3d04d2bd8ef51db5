/* Copies the stack and the script frames of a thread that is stopped or blocked. */
#pragma once

#include "base/buffer.h"
#include "engines/scripts/reader.h"

struct stack_copier {
	uint64_t interval, limit;
	struct script_reader scripts;
	struct buffer current, suspended_bytes;
	struct stack_copy suspended;
};

/* From what /proc/PID/stat says of it. */
uint64_t main_stack_end_of(uint64_t first_sp);

/*
 * Sets the stack and the script frames of a snapshot that has its registers, until the next call.
 * Returns how many intervals it should last.
 */
uint64_t stack_copier_fill(struct stack_copier *copier, uint64_t thread_pointer,
			   uint64_t main_stack_end, struct snapshot *snapshot);
void stack_copier_deinit(struct stack_copier *copier);
