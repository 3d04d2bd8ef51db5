#include <dwarf.h>

#include "binary/x86.h"
#include "unwind/cfi.h"
#include "unwind/guessers.h"
#include "unwind/landmarks.h"

#define END_BRANCH BYTES_LITERAL("\xf3\x0f\x1e\xfa")
#define PUSH_FRAME_POINTER BYTES_LITERAL("\x55")
#define SET_FRAME_POINTER(table)                                       \
	(elf_word_size((table)->file) == 4 ? BYTES_LITERAL("\x89\xe5") \
					   : BYTES_LITERAL("\x48\x89\xe5"))
#define RETURN BYTES_LITERAL("\xc3")
#define SYSTEM_CALL BYTES_LITERAL("\x0f\x05")
#define JUMP_RELATIVE BYTES_LITERAL("\xe9")
#define PUSH_FROM_MEMORY BYTES_LITERAL("\xff\x35")
#define COMPARE_GLOBAL_BYTE BYTES_LITERAL("\x80\x3d")
#define RETURN_FROM_SIGNAL BYTES_LITERAL("\x48\xc7\xc0\x0f\0\0\0\x0f\x05")

enum {
	CODE_WINDOW = 40,
	STUB_SIZE = 16,
	CLONE_TAIL_SIZE = 16,
	LONGEST_CALL = 7,
	RUN_ONCE_GUARD_SIZE = 9,
};

struct code_window {
	uint8_t data[CODE_WINDOW];
};

static struct bytes read_code(const struct unwind_table *table, struct image_addr address,
			      struct code_window *window)
{
	size_t size = MIN(elf_bytes_from(table->file, address), (uint64_t)CODE_WINDOW);
	return bytes_of(window->data,
			elf_read(table->file, address, window->data, size) ? size : 0);
}

static bool code_starts_with(const struct unwind_table *table, struct image_addr address,
			     struct bytes code)
{
	struct code_window window;
	return bytes_start_with(read_code(table, address, &window), code);
}

#define SAVED(number, cfa_offset)                                                           \
	{                                                                                   \
		.kind = RECOVER_LOAD_CFA_OFFSET, .target = (number), .offset = (cfa_offset) \
	}

static const struct unwind_rule assumed_frame_pointer = {
	.cfa = {.kind = RECOVER_REGISTER_OFFSET, .source = REG_FP, .offset = 16},
	.origin = RULE_ASSUMED_FRAME_POINTER,
	.count = 2,
	.registers = {SAVED(REG_FP, -16), SAVED(REG_PC, -8)},
};

static struct unwind_rule rule_after_pushes(int64_t pushes, enum rule_origin origin)
{
	return rule_of_return_address(REG_SP, 8 * pushes, origin);
}

/* lld and mold give their stubs no table. A lazy stub pushes once, and the shared header again. */
static int64_t pushes_in_stub(const struct unwind_table *table, const struct image_range *stubs,
			      struct image_addr address)
{
	uint64_t offset = address.v - stubs->start.v;
	if (offset < STUB_SIZE && code_starts_with(table, stubs->start, PUSH_FROM_MEMORY))
		return offset == 0 ? 1 : 2;
	return code_starts_with(table, address, JUMP_RELATIVE);
}

/* glibc ends the table of clone just before its system call, as the child must not use it. */
static bool continue_past_clone(const struct unwind_table *table, struct image_addr address,
				struct unwind_rule *rule)
{
	struct frame_entry before;
	if (!frame_table_find_below(&table->frames, address, &before) ||
	    address.v - before.range.end.v >= CLONE_TAIL_SIZE ||
	    !code_starts_with(table, before.range.end, SYSTEM_CALL) ||
	    !cfi_rule_at(&before, (struct image_addr){before.range.end.v - 1}, rule))
		return false;
	rule->origin = RULE_FROM_INSTRUCTION;
	return true;
}

/* musl's has no table. As in glibc's table, the byte before it counts, for the handler's return. */
static bool is_signal_trampoline(const struct unwind_table *table, struct image_addr address,
				 bool is_exact)
{
	uint64_t pc = address.v + !is_exact;
	uint64_t into =
		is_exact ? RETURN_FROM_SIGNAL.size - SYSTEM_CALL.size : RETURN_FROM_SIGNAL.size;
	return code_starts_with(table, (struct image_addr){pc}, RETURN_FROM_SIGNAL) ||
	       code_starts_with(table, (struct image_addr){pc - into}, RETURN_FROM_SIGNAL);
}

/* The registers lie in the kernel's ucontext at sp, 40 bytes in. */
#define IN_CONTEXT(slot)                                                                   \
	{                                                                                  \
		DW_OP_breg7, (40 + 8 * (slot)) | 0x80, (40 + 8 * (slot)) >> 7, DW_OP_deref \
	}

static struct unwind_rule rule_of_signal_trampoline(void)
{
	static const uint8_t saved[REGISTER_COUNT][4] = {
		[REG_8] = IN_CONTEXT(0),   [REG_9] = IN_CONTEXT(1),   [REG_10] = IN_CONTEXT(2),
		[REG_11] = IN_CONTEXT(3),  [REG_12] = IN_CONTEXT(4),  [REG_13] = IN_CONTEXT(5),
		[REG_14] = IN_CONTEXT(6),  [REG_15] = IN_CONTEXT(7),  [REG_DI] = IN_CONTEXT(8),
		[REG_SI] = IN_CONTEXT(9),  [REG_FP] = IN_CONTEXT(10), [REG_BX] = IN_CONTEXT(11),
		[REG_DX] = IN_CONTEXT(12), [REG_AX] = IN_CONTEXT(13), [REG_CX] = IN_CONTEXT(14),
		[REG_SP] = IN_CONTEXT(15), [REG_PC] = IN_CONTEXT(16),
	};
	struct unwind_rule rule = {
		.origin = RULE_FROM_INSTRUCTION, .is_signal_frame = true, .count = REGISTER_COUNT};
	for (size_t number = 0; number < REGISTER_COUNT; number++)
		rule.registers[number] = (struct recovery){.kind = RECOVER_EXPRESSION,
							   .target = number,
							   .expression_size = sizeof(saved[number]),
							   .expression = saved[number]};
	rule.cfa = rule.registers[REG_SP];
	return rule;
}

struct prologue {
	struct image_addr push, set; /* the instructions that save and set the frame pointer */
};

static bool find_prologue(const struct unwind_table *table, struct image_addr start,
			  struct prologue *prologue)
{
	struct code_window window;
	struct bytes code = read_code(table, start, &window);
	struct cursor cursor =
		cursor_at(code, bytes_start_with(code, END_BRANCH) ? END_BRANCH.size : 0);
	/* The start-up file's function that runs destructors first checks that it has not run. */
	if (bytes_start_with(bytes_of(code.data + cursor.offset, cursor_left(&cursor)),
			     COMPARE_GLOBAL_BYTE))
		take_bytes(&cursor, RUN_ONCE_GUARD_SIZE);
	prologue->push.v = start.v + cursor.offset;
	if (!bytes_equal(take_bytes(&cursor, 1), PUSH_FRAME_POINTER))
		return false;
	/* An optimiser may put other instructions between the two. */
	const uint8_t *set = memmem(code.data, code.size, SET_FRAME_POINTER(table).data,
				    SET_FRAME_POINTER(table).size);
	if (set)
		prologue->set.v = start.v + (set - code.data);
	return set != NULL;
}

static bool is_at_call_boundary(const struct unwind_table *table, struct image_addr address)
{
	return address.v == table->init.v || address.v == table->fini.v ||
	       code_starts_with(table, address, RETURN) ||
	       code_starts_with(table, address, END_BRANCH) ||
	       (code_starts_with(table, address, PUSH_FRAME_POINTER) &&
		code_starts_with(table, (struct image_addr){address.v - END_BRANCH.size},
				 END_BRANCH));
}

static bool guess_in_function(const struct unwind_table *table, struct image_addr start,
			      struct image_addr address, bool is_exact, struct unwind_rule *rule)
{
	struct prologue prologue;
	if (address.v == start.v) {
		*rule = rule_after_pushes(0, RULE_FROM_INSTRUCTION);
	} else if (!find_prologue(table, start, &prologue)) {
		/* The frame pointer is some caller's, and following it would skip frames unnoticed.
		 */
		*rule = rule_after_pushes(0, RULE_ASSUMED_FRAMELESS);
		return is_exact;
	} else if (address.v <= prologue.set.v) {
		*rule = rule_after_pushes(address.v > prologue.push.v, RULE_FROM_INSTRUCTION);
	} else {
		*rule = assumed_frame_pointer;
		rule->origin = RULE_FRAME_POINTER;
	}
	return true;
}

static bool guess_in_64_bit_words(struct unwind_table *table, struct image_addr address,
				  bool is_exact, struct unwind_rule *rule)
{
	const struct symbol *function = symbol_table_find(&table->functions, address);
	const struct image_range *stubs = landmarks_stubs_at(table, address);
	if (stubs)
		*rule = rule_after_pushes(pushes_in_stub(table, stubs, address),
					  RULE_FROM_INSTRUCTION);
	else if (landmarks_is_entry_code(table, address, function))
		*rule = (struct unwind_rule){.is_root = true};
	else if (is_signal_trampoline(table, address, is_exact))
		*rule = rule_of_signal_trampoline();
	else if (table->file->machine == EM_X86_64 && continue_past_clone(table, address, rule))
		return true;
	else if (is_exact && is_at_call_boundary(table, address))
		*rule = rule_after_pushes(0, RULE_FROM_INSTRUCTION);
	else if (function)
		return guess_in_function(table, function->range.start, address, is_exact, rule);
	else if (is_exact && code_starts_with(table, address, PUSH_FRAME_POINTER))
		*rule = rule_after_pushes(0, RULE_ASSUMED_FRAMELESS);
	else if (is_exact && code_starts_with(table, address, SET_FRAME_POINTER(table)))
		*rule = rule_after_pushes(1, RULE_FROM_INSTRUCTION);
	else
		*rule = assumed_frame_pointer;
	return true;
}

static bool guess(struct unwind_table *table, struct image_addr address, bool is_exact,
		  struct unwind_rule *rule)
{
	if (!guess_in_64_bit_words(table, address, is_exact, rule))
		return false;
	/* 32-bit code has the same frames, in words of half the size. */
	if (elf_word_size(table->file) == 4 && !rule->is_signal_frame) {
		rule->cfa.offset /= 2;
		for (size_t i = 0; i < rule->count; i++)
			rule->registers[i].offset /= 2;
	}
	return true;
}

enum call_kind {
	NO_CALL,
	DIRECT_CALL,
	INDIRECT_CALL,
};

static enum call_kind read_call_ending_at(struct code_place place, struct image_addr *target)
{
	uint8_t code[LONGEST_CALL];
	uint64_t next = place.address.v + 1;
	if (!elf_read(place.table->file, (struct image_addr){next - LONGEST_CALL}, code,
		      LONGEST_CALL))
		return NO_CALL;
	struct cursor direct = cursor_at(bytes_of(code, LONGEST_CALL), LONGEST_CALL - 5);
	if (take_u8(&direct) == 0xe8) {
		target->v = next + (uint64_t)(int32_t)take_u32(&direct);
		if (elf_bytes_from(place.table->file, *target))
			return DIRECT_CALL;
	}
	return x86_ends_with_indirect_call(bytes_of(code, LONGEST_CALL)) ? INDIRECT_CALL : NO_CALL;
}

/* Only calls are remembered, as any word of a damaged stack may be asked about. */
static enum call_kind call_ending_at(struct code_place place, struct image_addr *target)
{
	struct map *calls = &place.table->call_by_address;
	uint64_t known = map_get(calls, place.address.v);
	if (!known) {
		enum call_kind kind = read_call_ending_at(place, target);
		if (kind != NO_CALL)
			map_put(calls, place.address.v,
				pack_pair(target->v - place.address.v - 1, kind));
		return kind;
	}
	target->v = place.address.v + 1 + (uint64_t)(int32_t)(known >> 32);
	return (uint32_t)known;
}

/* Whether the function at `target` could be the one that holds `address`, and keeps a frame. */
static bool starts_framed_function(const struct unwind_table *table, struct image_addr target,
				   struct image_addr address)
{
	struct frame_entry between;
	struct prologue prologue;
	if (target.v > address.v || (frame_table_find_below(&table->frames, address, &between) &&
				     between.range.end.v > target.v))
		return false;
	return find_prologue(table, target, &prologue);
}

static bool confirm(struct code_place caller, struct code_place callee, enum rule_origin origin)
{
	struct image_addr target = {0};
	enum call_kind call = call_ending_at(caller, &target);
	if (call == NO_CALL)
		return false;
	landmarks_load(caller.table);
	bool is_local = call == DIRECT_CALL && !landmarks_stubs_at(caller.table, target);

	if (origin == RULE_ASSUMED_FRAMELESS) {
		/* Any old return address may lie at sp; only one from a call to this very function
		 * counts. */
		const struct symbol *function =
			symbol_table_find(&callee.table->functions, callee.address);
		return is_local && caller.table == callee.table &&
		       target.v == (function ? function->range.start.v : callee.address.v);
	}
	if (origin == RULE_ASSUMED_FRAME_POINTER && is_local)
		return caller.table == callee.table &&
		       starts_framed_function(callee.table, target, callee.address);
	return true;
}

const struct guesser x86_guesser = {guess, confirm, &assumed_frame_pointer};
