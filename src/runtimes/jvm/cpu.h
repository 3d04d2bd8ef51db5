/* What differs between the JVM's ports to x86-64 and ARM64. */
#pragma once

#include "runtimes/jvm/climb.h"

struct branch {
	size_t size;
	bool is_direct, is_call;
	int64_t distance; /* from its start */
};

struct jvm_cpu {
	uint16_t elf_machine;
	enum dwarf_register method, bytecode_pointer, thread;
	/* In words from an interpreted frame's pointer; in Java 8 it is -7. */
	int bytecode_pointer_slot;
	/* An interpreted method's callee may use the room for its operands. */
	bool callers_lend_stack;
	/* The instructions by which the interpreter makes a frame its own. */
	const char *frame_start;
	bool (*ends_with_call)(struct bytes code);
	struct branch (*read_branch)(struct bytes code);

	/* These return whether they got to the caller. */
	bool (*step_from_blob)(struct climb *climb);
	bool (*step_from_entry)(struct climb *climb, uint64_t frame_start);
	/* Whether the interpreter has removed the frame; if so, sets `caller`. `code` starts at the
	 * pc. */
	bool (*is_leaving)(struct climb *climb, struct bytes code, struct position *caller);
};

extern const struct jvm_cpu jvm_on_x86, jvm_on_arm64;

#define JVM_CPU (NATIVE_ISA == ISA_ARM64 ? &jvm_on_arm64 : &jvm_on_x86)
