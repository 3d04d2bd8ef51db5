/* Takes x86-64 instructions apart, as far as is needed to follow the stack and the flow. */
#pragma once

#include "base/bytes.h"

/* Registers are numbered as instructions have them. */
enum {
	X86_SP = 4,
	X86_FP = 5,
	X86_DI = 7,
	X86_13 = 13,
	X86_NONE = 0xff,
	X86_LONGEST = 15,
	X86_ESCAPE = 0x100, /* added to the opcodes that follow 0x0f */
	X86_OTHER = 0x200,  /* the opcode of vector instructions with longer escapes */
};

struct x86_instruction {
	uint16_t opcode;
	uint8_t size; /* 0 if the bytes are no instruction */
	bool is_wide;
	uint8_t reg;	 /* of the ModRM byte, where its low 3 bits may extend the opcode; or in the
			    opcode */
	uint8_t operand; /* the other register, unless that operand is in memory */
	uint8_t base;	 /* of an address that is just a register and `displacement` */
	uint8_t modrm_offset; /* 0 if it has no such byte */
	bool is_relative;     /* the address is `displacement` from the instruction's end */
	bool has_index;
	int32_t displacement;
	int64_t immediate;
};

struct x86_instruction x86_decode(struct bytes bytes);
/* Whether some instruction that ends where `code` does is a call through a pointer. */
bool x86_ends_with_indirect_call(struct bytes code);
/* The same, for any call. */
bool x86_ends_with_call(struct bytes code);

static inline bool x86_is_direct_call(struct x86_instruction instruction)
{
	return instruction.opcode == 0xe8;
}

static inline bool x86_is_call(struct x86_instruction instruction)
{
	return x86_is_direct_call(instruction) ||
	       (instruction.opcode == 0xff && instruction.reg % 8 == 2);
}

static inline bool x86_is_indirect_jump(struct x86_instruction instruction)
{
	return instruction.opcode == 0xff && instruction.reg % 8 == 4;
}

static inline bool x86_is_direct_jump(struct x86_instruction instruction)
{
	return instruction.opcode == 0xe9 || instruction.opcode == 0xeb;
}

static inline bool x86_is_conditional_jump(struct x86_instruction instruction)
{
	return instruction.opcode >> 4 == 0x7 ||
	       instruction.opcode >> 4 == (X86_ESCAPE | 0x80) >> 4;
}

static inline bool x86_is_push(struct x86_instruction instruction)
{
	return instruction.opcode >> 3 == 0x50 >> 3;
}

/* Also a constant, the flags or a word in memory. */
static inline bool x86_pushes(struct x86_instruction instruction)
{
	return x86_is_push(instruction) || instruction.opcode == 0x68 ||
	       instruction.opcode == 0x6a || instruction.opcode == 0x9c ||
	       (instruction.opcode == 0xff && instruction.reg % 8 == 6);
}

static inline bool x86_is_pop(struct x86_instruction instruction)
{
	return instruction.opcode >> 3 == 0x58 >> 3;
}
