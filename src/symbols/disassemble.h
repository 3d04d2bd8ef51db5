/* Machine instructions. */
#pragma once

#include "model/names.h"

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
	size_t size; /* never 0, also where the bytes are no instruction */
	enum instruction_flow flow;
	enum target_kind target_kind;
	struct image_addr target;
	bool is_conditional; /* of a jump */
};

enum {
	INSTRUCTION_TEXT_SIZE = 128
};

/* Both read the instruction at `offset`, which is inside the range. */
struct instruction instruction_at(const struct code_range *range, size_t offset);
/* x86 is in Intel syntax. */
void instruction_text(const struct code_range *range, size_t offset,
		      char text[INSTRUCTION_TEXT_SIZE]);
