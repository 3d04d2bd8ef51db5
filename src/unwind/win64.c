#include "unwind/win64.h"

#include "base/cursor.h"
#include "binary/x86.h"

enum operation {
	PUSH,
	ALLOCATE_LARGE,
	ALLOCATE_SMALL,
	SET_FRAME,
	SAVE,
	SAVE_FAR,
	SAVE_VECTOR = 8,
	SAVE_VECTOR_FAR,
	SET_FRAME_FAR = 11, /* only .NET on Unix has it */
};

enum {
	WORD = 8,
	HEADER_SIZE = 4,
	VERSION = 1,
	IS_CHAINED = 4 << 3,
	FRAME_UNIT = 16,
	X86_REGISTERS = 16,
};

static const uint8_t dwarf_numbers[X86_REGISTERS] = {REG_AX, REG_CX, REG_DX, REG_BX, REG_SP, REG_FP,
						     REG_SI, REG_DI, REG_8,  REG_9,  REG_10, REG_11,
						     REG_12, REG_13, REG_14, REG_15};

/* Places are offsets from the base register. */
struct layout {
	uint8_t base;
	int64_t top; /* of what has been undone so far */
	uint32_t saved;
	int64_t slots[X86_REGISTERS];
};

static void note_save(struct layout *layout, uint8_t number, int64_t slot)
{
	layout->saved |= 1U << number;
	layout->slots[number] = slot;
}

static void pop(struct layout *layout, uint8_t number)
{
	note_save(layout, number, layout->top);
	layout->top += WORD;
}

size_t win64_info_size(struct bytes info)
{
	if (info.size < HEADER_SIZE || (info.data[0] & (IS_CHAINED | 7)) != VERSION)
		return 0;
	size_t size = HEADER_SIZE + 2 * (size_t)info.data[2];
	return size <= info.size ? size : 0;
}

static size_t operand_size(uint8_t operation, uint8_t detail)
{
	static const uint8_t sizes[16] = {
		[ALLOCATE_LARGE] = 2,  [SAVE] = 2,	   [SAVE_FAR] = 4, [SAVE_VECTOR] = 2,
		[SAVE_VECTOR_FAR] = 4, [SET_FRAME_FAR] = 4};
	return operation == ALLOCATE_LARGE && detail ? 4 : sizes[operation];
}

/* The codes list the prologue's steps from the last to the first. */
static bool undo_prologue(struct bytes info, uint32_t offset, struct layout *layout)
{
	struct cursor codes = cursor_at(bytes_up_to(info, win64_info_size(info)), HEADER_SIZE - 1);
	uint8_t frame = take_u8(&codes);
	int64_t bottom = 0;
	while (cursor_left(&codes)) {
		uint8_t done_at = take_u8(&codes), code = take_u8(&codes), operation = code & 15,
			detail = code >> 4;
		int64_t operand = (int64_t)take_unsigned(&codes, operand_size(operation, detail));
		if (done_at > offset)
			continue;
		if (operation == PUSH) {
			pop(layout, detail);
		} else if (operation == ALLOCATE_SMALL) {
			layout->top += (int64_t)(detail + 1) * WORD;
		} else if (operation == ALLOCATE_LARGE) {
			layout->top += detail ? operand : operand * WORD;
		} else if (operation == SET_FRAME || operation == SET_FRAME_FAR) {
			layout->base = frame & 15;
			bottom = layout->top =
				-FRAME_UNIT * (operation == SET_FRAME ? frame >> 4 : operand);
		} else if (operation == SAVE || operation == SAVE_FAR) {
			note_save(layout, detail,
				  (layout->base == X86_SP ? layout->top : bottom) +
					  (operation == SAVE ? operand * WORD : operand));
		} else if (operation != SAVE_VECTOR && operation != SAVE_VECTOR_FAR) {
			return false;
		}
	}
	return !codes.failed;
}

/* A jump through a table has a register, and no mark of a tail call. */
static bool leaves_function(struct x86_instruction instruction, uint32_t offset, uint32_t size)
{
	if (x86_is_direct_jump(instruction))
		return (uint64_t)(offset + instruction.size + instruction.immediate) >= size;
	return instruction.opcode == 0xc3 ||
	       (x86_is_indirect_jump(instruction) &&
		(instruction.is_wide || instruction.operand == X86_NONE));
}

/* Until its first pop, an epilogue has the frame that the codes describe. */
static bool follow_epilogue(struct bytes code, uint32_t offset, uint32_t size,
			    struct layout *layout)
{
	struct x86_instruction instruction;
	for (; x86_is_pop(instruction = x86_decode(code));
	     code = bytes_after(code, instruction.size))
		pop(layout, instruction.reg);
	return layout->saved || leaves_function(instruction, offset, size);
}

const struct unwind_rule *win64_rule(struct interner *rules, struct bytes info, uint32_t offset,
				     uint32_t size, struct code_view view)
{
	struct layout layout = {X86_SP};
	if (!view.is_exact && !x86_ends_with_call(bytes_up_to(view.code, view.pc)))
		return NULL;
	bool is_leaving = view.is_exact &&
			  follow_epilogue(bytes_after(view.code, view.pc), offset, size, &layout);
	if (!is_leaving && !undo_prologue(info, offset, &layout))
		return NULL;
	/* The runtime swaps return addresses to stop a thread, so each is to be confirmed. */
	struct unwind_rule rule = rule_of_return_address(dwarf_numbers[layout.base], layout.top,
							 RULE_FROM_INSTRUCTION);
	for (unsigned number = 0; number < X86_REGISTERS; number++)
		if (layout.saved >> number & 1 && number != X86_SP)
			rule_add_saved(&rule, dwarf_numbers[number], layout.slots[number]);
	return rule_intern(rules, &rule);
}
