#include "binary/x86.h"

#include "base/cursor.h"

/*
 * What follows each opcode (Intel's manual, volume 2, appendix A). `m` is a ModRM byte; `b`, `w`
 * and `z` are immediates of 8, 16 and 16 or 32 bits, and in capitals come after a ModRM byte. `v`
 * has the operand's size, `a` is an address, `t` has an immediate only as a test, `e` is enter's,
 * `p` a prefix, and `!` is not valid.
 */
static const char one_byte[] = "mmmmbz!!mmmmbz!."
			       "mmmmbz!!mmmmbz!!"
			       "mmmmbzp!mmmmbzp!"
			       "mmmmbzp!mmmmbzp!"
			       "pppppppppppppppp"
			       "................"
			       "!!.mppppzZbB...."
			       "bbbbbbbbbbbbbbbb"
			       "BZ!Bmmmmmmmmmmmm"
			       "..........!....."
			       "aaaa....bz......"
			       "bbbbbbbbvvvvvvvv"
			       "BBw...BZe.w..b!."
			       "mmmm!!!.mmmmmmmm"
			       "bbbbbbbbzz!b...."
			       "p.pp..tt......mm";

static const char two_bytes[] = "mmmm!.....!.!m.!"
				"mmmmmmmmmmmmmmmm"
				"mmmm!!!!mmmmmmmm"
				"......!..!.!!!!!"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"BBBBmmm.mm!!mmmm"
				"zzzzzzzzzzzzzzzz"
				"mmmmmmmmmmmmmmmm"
				"...mBm!!...mBmmm"
				"mmmmmmmmmmBmmmmm"
				"mmBmBBBm........"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm"
				"mmmmmmmmmmmmmmmm";

enum {
	REX_B = 1,
	REX_X = 2,
	REX_R = 4,
	REX_W = 8
};

static int64_t take_signed(struct cursor *code, size_t size)
{
	unsigned unused = 64 - 8 * size;
	return size ? (int64_t)(take_unsigned(code, size) << unused) >> unused : 0;
}

static void take_operands(struct cursor *code, uint8_t rex, struct x86_instruction *instruction)
{
	instruction->modrm_offset = code->offset;
	uint8_t modrm = take_u8(code), mode = modrm >> 6, base = modrm & 7;
	bool has_index = false;
	instruction->reg = (modrm >> 3 & 7) | (rex & REX_R ? 8 : 0);
	if (mode != 3 && base == X86_SP) {
		uint8_t sib = take_u8(code);
		has_index = (sib >> 3 & 7) != X86_SP || (rex & REX_X);
		base = sib & 7;
	}
	bool has_no_base = mode == 0 && base == X86_FP;
	instruction->is_relative = has_no_base && (modrm & 7) == X86_FP;
	instruction->has_index = has_index;
	base |= rex & REX_B ? 8 : 0;
	if (mode == 3)
		instruction->operand = base;
	else if (!has_index && !has_no_base)
		instruction->base = base;
	instruction->displacement = (int32_t)take_signed(code, mode == 1		  ? 1
							       : mode == 2 || has_no_base ? 4
											  : 0);
}

/* Returns what follows the opcode. */
static char take_opcode(struct cursor *code, uint8_t first, struct x86_instruction *instruction)
{
	instruction->opcode = first;
	if (first == 0x0f) {
		uint8_t second = take_u8(code);
		instruction->opcode = X86_ESCAPE | second;
		if (second != 0x38 && second != 0x3a)
			return two_bytes[second];
		take_u8(code);
		return second == 0x38 ? 'm' : 'B';
	}
	if (first != 0xc4 && first != 0xc5 && first != 0x62)
		return one_byte[first];
	uint32_t prefix = take_unsigned(code, first == 0xc5 ? 1 : first == 0xc4 ? 2 : 3);
	uint8_t map = first == 0xc5 ? 1 : prefix & 7, opcode = take_u8(code);
	instruction->opcode = X86_OTHER;
	if (map == 1 && opcode == 0x77) /* vzeroupper */
		return '.';
	return map == 3 || (map == 1 && two_bytes[opcode] == 'B') ? 'B' : 'm';
}

static size_t immediate_size(char form, const struct x86_instruction *instruction, bool is_short)
{
	size_t word = is_short && !instruction->is_wide ? 2 : 4;
	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'w':
		return 2;
	case 'e':
		return 3;
	case 'z':
	case 'Z':
		return word;
	case 'v':
		return instruction->is_wide ? 8 : word;
	case 'a':
		return 8;
	case 't':
		return instruction->reg % 8 > 1 ? 0 : instruction->opcode & 1 ? word : 1;
	default:
		return 0;
	}
}

struct x86_instruction x86_decode(struct bytes bytes)
{
	struct cursor code =
		cursor_over(bytes_of(bytes.data, MIN(bytes.size, (size_t)X86_LONGEST)));
	uint8_t first, rex = 0;
	bool is_short = false;
	while (one_byte[first = take_u8(&code)] == 'p') {
		rex = first >> 4 == 4 ? first : 0;
		is_short |= first == 0x66;
	}
	struct x86_instruction instruction = {.is_wide = rex & REX_W,
					      .reg = (first & 7) | (rex & REX_B ? 8 : 0),
					      .operand = X86_NONE,
					      .base = X86_NONE};
	char form = take_opcode(&code, first, &instruction);
	if (form == 'm' || form == 'B' || form == 'Z' || form == 't')
		take_operands(&code, rex, &instruction);
	instruction.immediate = take_signed(&code, immediate_size(form, &instruction, is_short));
	instruction.size = code.offset;
	return form == '!' || code.failed ? (struct x86_instruction){0} : instruction;
}

bool x86_ends_with_indirect_call(struct bytes code)
{
	for (size_t size = 2; size <= code.size; size++) {
		struct x86_instruction last =
			x86_decode(bytes_of(code.data + code.size - size, size));
		if (last.size == size && last.opcode == 0xff && x86_is_call(last))
			return true;
	}
	return false;
}

bool x86_ends_with_call(struct bytes code)
{
	enum {
		DIRECT_CALL_SIZE = 5,
		LONGEST_CALL = 8
	};
	return (code.size >= DIRECT_CALL_SIZE && code.data[code.size - DIRECT_CALL_SIZE] == 0xe8) ||
	       x86_ends_with_indirect_call(
		       bytes_after(code, code.size - MIN(code.size, (size_t)LONGEST_CALL)));
}
