#include <Zydis/Zydis.h>
#include <stdio.h>

#include "binary/x86.h"
#include "symbols/disassemblers.h"

static ZydisDecoder new_decoder(const struct code_range *range)
{
	ZydisDecoder decoder;
	ZydisDecoderInit(&decoder,
			 range->isa == ISA_X86_32 ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32
						  : ZYDIS_MACHINE_MODE_LONG_64,
			 range->isa == ISA_X86_32 ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
	return decoder;
}

static enum instruction_flow flow_of(const ZydisDecodedInstruction *decoded)
{
	switch (decoded->meta.category) {
	case ZYDIS_CATEGORY_CALL:
		return FLOW_CALL;
	case ZYDIS_CATEGORY_COND_BR:
	case ZYDIS_CATEGORY_UNCOND_BR:
		return FLOW_JUMP;
	case ZYDIS_CATEGORY_RET:
		return FLOW_STOP;
	default:
		return decoded->mnemonic == ZYDIS_MNEMONIC_UD2 ||
				       decoded->mnemonic == ZYDIS_MNEMONIC_HLT
			       ? FLOW_STOP
			       : FLOW_NEXT;
	}
}

/* Moves, sums, comparisons and the like, which are valid with any operands. */
static bool is_everyday(struct x86_instruction instruction)
{
	uint16_t opcode = instruction.opcode;
	return (opcode < 0x40 && opcode % 8 < 6) || x86_is_push(instruction) ||
	       x86_is_pop(instruction) || (opcode >= 0x83 && opcode <= 0x8b) || opcode == 0x80 ||
	       opcode == 0x81 || (opcode >= 0xb8 && opcode <= 0xbf) ||
	       (opcode == 0x8d && instruction.operand == X86_NONE) ||
	       opcode == (X86_ESCAPE | 0xb6) || opcode == (X86_ESCAPE | 0xb7);
}

/* Nine in ten are of these, and our own decoder is several times as quick. Others get no size. */
static struct instruction decode_common(const struct code_range *range, size_t offset)
{
	struct x86_instruction decoded = x86_decode(bytes_after(range->code, offset));
	if (is_everyday(decoded))
		return (struct instruction){.size = decoded.size};
	bool is_conditional = x86_is_conditional_jump(decoded);
	if (!is_conditional && !x86_is_direct_jump(decoded) && !x86_is_direct_call(decoded))
		return (struct instruction){0};
	return (struct instruction){
		.size = decoded.size,
		.flow = x86_is_call(decoded) ? FLOW_CALL : FLOW_JUMP,
		.is_conditional = is_conditional,
		.target_kind = TARGET_ADDRESS,
		.target = {range->start.v + offset + decoded.size + (uint64_t)decoded.immediate}};
}

static struct instruction decode(const struct code_range *range, size_t offset)
{
	struct instruction common =
		range->isa == ISA_X86_32 ? (struct instruction){0} : decode_common(range, offset);
	if (common.size)
		return common;
	ZydisDecoder decoder = new_decoder(range);
	ZydisDecodedInstruction decoded;
	if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, range->code.data + offset,
						      range->code.size - offset, &decoded)))
		return (struct instruction){.size = 1};
	struct instruction instruction = {.size = decoded.length, .flow = flow_of(&decoded)};
	instruction.is_conditional = decoded.meta.category == ZYDIS_CATEGORY_COND_BR;
	if (instruction.flow != FLOW_CALL && instruction.flow != FLOW_JUMP)
		return instruction;
	uint64_t next = range->start.v + offset + decoded.length;
	if (decoded.raw.imm[0].is_relative) {
		instruction.target_kind = TARGET_ADDRESS;
		instruction.target.v = next + decoded.raw.imm[0].value.u;
	} else if (decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
		instruction.target_kind = TARGET_SLOT;
		instruction.target.v = next + (uint64_t)decoded.raw.disp.value;
	}
	return instruction;
}

static void write_text(const struct code_range *range, size_t offset,
		       char text[INSTRUCTION_TEXT_SIZE])
{
	ZydisDecoder decoder = new_decoder(range);
	ZydisFormatter formatter;
	ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
	ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
	array_each(padding,
		   ((const ZydisFormatterProperty[]){ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
						     ZYDIS_FORMATTER_PROP_DISP_PADDING,
						     ZYDIS_FORMATTER_PROP_IMM_PADDING}))
		ZydisFormatterSetProperty(&formatter, *padding, ZYDIS_PADDING_DISABLED);

	ZydisDecodedInstruction decoded;
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, range->code.data + offset,
					       range->code.size - offset, &decoded, operands)) ||
	    ZYAN_FAILED(ZydisFormatterFormatInstruction(
		    &formatter, &decoded, operands, decoded.operand_count_visible, text,
		    INSTRUCTION_TEXT_SIZE, range->start.v + offset, NULL)))
		snprintf(text, INSTRUCTION_TEXT_SIZE, "db 0x%02x", range->code.data[offset]);
}

const struct disassembler x86_disassembler = {decode, write_text};
