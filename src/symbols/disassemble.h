/* x86-64 instructions. */
#pragma once

#include "base/bytes.h"
#include "model/ids.h"

enum instruction_flow {
	FLOW_NEXT,
	FLOW_CALL,
	FLOW_JUMP, /* conditional or not */
	FLOW_STOP, /* a return or a trap */
};

enum target_kind {
	TARGET_NONE,
	TARGET_ADDRESS,
	TARGET_SLOT, /* the address of a pointer to the target */
};

struct instruction {
	size_t size; /* 1 for a byte that starts no instruction */
	enum instruction_flow flow;
	enum target_kind target_kind;
	struct image_addr target;
};

enum {
	INSTRUCTION_TEXT_SIZE = 128
};

/* Both read the instruction at `offset`, which is inside `code`, which lies at `start`. */
struct instruction instruction_at(struct bytes code, struct image_addr start, size_t offset);
/* In Intel syntax. */
void instruction_text(struct bytes code, struct image_addr start, size_t offset,
		      char text[INSTRUCTION_TEXT_SIZE]);
