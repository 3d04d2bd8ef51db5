/* The encodings are those of the Arm Architecture Reference Manual, C4.1. */
#include <capstone/capstone.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/macros.h"
#include "symbols/disassemblers.h"

static uint32_t word_at(const struct code_range *range, size_t offset)
{
	struct cursor code = cursor_at(range->code, offset);
	return take_u32(&code);
}

/* The flow is read off the bits, since Capstone 4 ends before pointer authentication. */
static struct instruction decode(const struct code_range *range, size_t offset)
{
	static const struct {
		uint32_t mask, value;
		enum instruction_flow flow;
		uint8_t lowest_bit, bit_count; /* of the distance to its target */
	} branches[] = {
		{0xfc000000, 0x94000000, FLOW_CALL, 0, 26}, /* bl */
		{0xfc000000, 0x14000000, FLOW_JUMP, 0, 26}, /* b */
		{0xff000000, 0x54000000, FLOW_JUMP, 5, 19}, /* b.cond */
		{0x7e000000, 0x34000000, FLOW_JUMP, 5, 19}, /* cbz */
		{0x7e000000, 0x36000000, FLOW_JUMP, 5, 14}, /* tbz */
		{0xfeff0000, 0xd63f0000, FLOW_CALL},	    /* blr */
		{0xfeff0000, 0xd61f0000, FLOW_JUMP},	    /* br */
		{0xffff0000, 0xd65f0000, FLOW_STOP},	    /* ret */
		{0xffe0001f, 0xd4200000, FLOW_STOP},	    /* brk */
	};
	uint32_t word = word_at(range, offset);
	struct instruction instruction = {MIN(sizeof(word), range->code.size - offset)};
	array_each(branch, branches) {
		if ((word & branch->mask) != branch->value)
			continue;
		instruction.flow = branch->flow;
		instruction.is_conditional = branch->lowest_bit > 0;
		if (!branch->bit_count)
			break;
		unsigned spare = 32 - branch->bit_count;
		int64_t distance = (int32_t)(word >> branch->lowest_bit << spare) >> spare;
		instruction.target_kind = TARGET_ADDRESS;
		instruction.target.v = range->start.v + offset + distance * sizeof(word);
	}
	return instruction;
}

/* Those that open and close most functions of a hardened build. */
static const char *name_of_newer(uint32_t word)
{
	static const struct {
		uint32_t word;
		const char *name;
	} known[] = {{0xd503233f, "paciasp"}, {0xd503237f, "pacibsp"}, {0xd50323bf, "autiasp"},
		     {0xd50323ff, "autibsp"}, {0xd65f0bff, "retaa"},   {0xd65f0fff, "retab"},
		     {0xd50320ff, "xpaclri"}, {0xd503241f, "bti"},     {0xd503245f, "bti c"},
		     {0xd503249f, "bti j"},   {0xd50324df, "bti jc"}};
	array_each(instruction, known)
		if (instruction->word == word)
			return instruction->name;
	return NULL;
}

static void write_text(const struct code_range *range, size_t offset,
		       char text[INSTRUCTION_TEXT_SIZE])
{
	uint32_t word = word_at(range, offset);
	if (name_of_newer(word)) {
		snprintf(text, INSTRUCTION_TEXT_SIZE, "%s", name_of_newer(word));
		return;
	}
	snprintf(text, INSTRUCTION_TEXT_SIZE, ".inst 0x%08x", word);
	csh capstone;
	cs_insn *decoded;
	if (cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &capstone) != CS_ERR_OK)
		return;
	if (cs_disasm(capstone, (const uint8_t *)&word, sizeof(word), range->start.v + offset, 1,
		      &decoded)) {
		snprintf(text, INSTRUCTION_TEXT_SIZE, "%s%s%.90s", decoded->mnemonic,
			 *decoded->op_str ? " " : "", decoded->op_str);
		cs_free(decoded, 1);
	}
	cs_close(&capstone);
}

const struct disassembler arm64_disassembler = {decode, write_text};
