#include "unwind/frame_size.h"

#include "base/memory.h"
#include "binary/x86.h"

#define SUBTRACT_BYTE BYTES_LITERAL("\x48\x83\xec")
#define SUBTRACT_WORD BYTES_LITERAL("\x48\x81\xec")
#define ADD_BYTE BYTES_LITERAL("\x48\x83\xc4")
#define ADD_MINUS_128 BYTES_LITERAL("\x48\x83\xc4\x80")
#define ALIGN_BY_BYTE BYTES_LITERAL("\x48\x83\xe4")
#define ALIGN_BY_WORD BYTES_LITERAL("\x48\x81\xe4")
#define START_PROBE_LOOP BYTES_LITERAL("\x4c\x8d\x9c\x24")

enum {
	LARGEST_FUNCTION = 64 << 10,
	PROBE_STEP = 4096,
	SAVED_BEFORE_FRAME = 16, /* the return address and the caller's frame pointer */
};

/* `sub rsp, REGISTER` and `mov rsp, REGISTER`, or a step that depends on where the stack is. */
static bool moves_stack_freely(struct bytes code)
{
	bool is_wide = code.size >= 3 && (code.data[0] & 0xfb) == 0x48;
	return (is_wide && (code.data[1] == 0x29 || code.data[1] == 0x89) &&
		(code.data[2] & 0xc7) == 0xc4) ||
	       bytes_start_with(code, ALIGN_BY_BYTE) || bytes_start_with(code, ALIGN_BY_WORD) ||
	       bytes_start_with(code, START_PROBE_LOOP);
}

/* 0 unless the code starts with an instruction that makes room on the stack. */
static uint64_t room_made(struct bytes code)
{
	struct cursor operand = cursor_at(code, SUBTRACT_BYTE.size);
	if (bytes_start_with(code, ADD_MINUS_128))
		return 128;
	return bytes_start_with(code, SUBTRACT_BYTE)   ? take_u8(&operand)
	       : bytes_start_with(code, SUBTRACT_WORD) ? take_u32(&operand)
						       : 0;
}

static uint64_t size_of_saved_registers(const struct unwind_rule *rule)
{
	int64_t lowest = -SAVED_BEFORE_FRAME;
	for (size_t i = 0; i < rule->count; i++)
		if (rule->registers[i].kind == RECOVER_LOAD_CFA_OFFSET)
			lowest = MIN(lowest, rule->registers[i].offset);
	return -(uint64_t)lowest - SAVED_BEFORE_FRAME;
}

/*
 * Follows `code` from the padding that it starts with. Returns false unless it runs straight on to
 * the call that it ends in, or until the padding is gone.
 */
static bool follow_arguments(struct bytes code, uint64_t *size)
{
	int64_t pushed = (int64_t)room_made(code);
	for (struct x86_instruction next;
	     pushed > 0 && code.size && (next = x86_decode(code)).size;) {
		if (x86_is_conditional_jump(next) || x86_is_direct_jump(next) ||
		    x86_is_indirect_jump(next) || next.opcode == 0xc3)
			return false;
		pushed += (int64_t)sizeof(uint64_t) * (x86_pushes(next) - x86_is_pop(next));
		pushed -= bytes_start_with(code, ADD_BYTE) ? next.immediate : 0;
		code = bytes_after(code, next.size);
	}
	if (pushed < 0 || (pushed && code.size))
		return false;
	*size += pushed;
	return true;
}

/* It matches bytes, not instructions. A false match fails the check of the return address. */
bool frame_size_at(const struct unwind_table *table, struct image_addr address,
		   const struct unwind_rule *rule, struct frame_size *size)
{
	struct frame_entry entry;
	if (table->file->machine != EM_X86_64 || !frame_table_find(&table->frames, address, &entry))
		return false;
	uint64_t length = entry.range.end.v - entry.range.start.v;
	AUTO_FREE uint8_t *code = length <= LARGEST_FUNCTION ? must_calloc(length, 1) : NULL;
	if (!code || !elf_read(table->file, entry.range.start, code, length))
		return false;
	*size = (struct frame_size){size_of_saved_registers(rule)};
	bool may_grow = true;
	uint64_t padding_at = 0;
	for (uint64_t offset = 0; offset < length; offset++) {
		struct bytes rest = bytes_of(code + offset, length - offset);
		if (moves_stack_freely(rest))
			return false;
		uint64_t room = entry.range.start.v + offset < address.v ? room_made(rest) : 0;
		size->bytes += may_grow ? room : 0;
		padding_at = room && !may_grow ? offset : padding_at;
		may_grow &= !room || room == PROBE_STEP;
	}
	uint64_t call_end = address.v + 1 - entry.range.start.v;
	size->may_have_padding =
		padding_at &&
		!follow_arguments(bytes_of(code + padding_at, call_end - padding_at), &size->bytes);
	return true;
}
