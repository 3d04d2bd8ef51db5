#include "unwind/arm64.h"

#include "binary/elf_file.h"
#include "runtimes/jvm/cpu.h"

#define POP_FRAME_RECORD 0xa8c17bfdU	 /* ldp x29, x30, [sp], #16 */
#define DROP_TWO_WORDS 0x910043ffU	 /* add sp, sp, #16 */
#define ALIGN_SP_TO_OPERANDS 0x927cee9fU /* and sp, x20, #-16 */
#define SET_SP_TO_OPERANDS 0x9100029fU	 /* mov sp, x20 */

enum {
	WORD = 8,
	RECORD_SIZE = 16,
	INSTRUCTION_SIZE = 4,
	LONGEST_EXIT = 3, /* instructions */
};

struct blob_view {
	struct remote *memory;
	const struct blob *blob;
};

static uint32_t word_at(struct bytes code, size_t offset)
{
	struct cursor cursor = cursor_at(code, offset);
	return take_u32(&cursor);
}

static uint32_t fetch(const void *context, uint64_t address)
{
	const struct blob_view *view = context;
	uint32_t word = 0;
	return address >= view->blob->code_start && address < view->blob->code_end &&
			       remote_read(view->memory, address, &word, sizeof(word))
		       ? word
		       : 0;
}

/* C2 pushes the return address for a call of the runtime, and drops it right after. */
static uint64_t size_at_call(const struct blob_view *view, uint64_t return_address)
{
	return view->blob->frame_size +
	       (fetch(view, return_address) == DROP_TWO_WORDS ? RECORD_SIZE : 0);
}

static uint64_t frame_size_at(const void *context, uint64_t return_address)
{
	const struct blob_view *view = context;
	return blob_describes_call(view->blob, return_address) ? size_at_call(view, return_address)
							       : 0;
}

static struct unwind_rule rule_of_record(uint16_t base, uint64_t size)
{
	struct unwind_rule rule =
		rule_of_return_address(base, (int64_t)size - WORD, RULE_FROM_INSTRUCTION);
	rule_add_saved(&rule, REG_FP, (int64_t)size - RECORD_SIZE);
	return rule;
}

/* What a stub does after a call is no guide where that call replaces its frame, or throws. */
static struct unwind_rule work_out_rule(const struct blob_view *view, uint64_t pc, bool is_exact)
{
	const struct blob *blob = view->blob;
	struct unwind_rule rule;
	if (!is_exact && blob->frame_size &&
	    (blob->kind == BLOB_STUB || blob_describes_call(blob, pc)))
		return rule_of_record(REG_SP, size_at_call(view, pc));
	if (blob->kind != BLOB_ADAPTER &&
	    arm64_look_ahead((struct arm64_code){view, fetch, frame_size_at}, pc, &rule))
		return rule;
	if (blob->frame_size)
		return rule_of_record(REG_SP, blob->frame_size);
	return is_exact ? arm64_leaf_rule(RULE_FROM_INSTRUCTION)
			: rule_of_record(REG_FP, RECORD_SIZE);
}

static const struct unwind_rule *rule_at(struct vm *vm, struct blob *blob, uint64_t pc,
					 bool is_exact)
{
	const struct unwind_rule *known = map_get_pointer(&blob->shape_by_pc, pc + is_exact);
	if (known)
		return known;
	struct remote cached;
	remote_open_cached(&cached, vm->memory);
	struct unwind_rule rule = work_out_rule(&(struct blob_view){&cached, blob}, pc, is_exact);
	remote_close(&cached);
	known = arena_copy(&vm->arena, &rule, unwind_rule_size(&rule));
	map_put_pointer(&blob->shape_by_pc, pc + is_exact, known);
	return known;
}

static uint64_t link_register(const struct climb *climb)
{
	return climb->is_exact ? climb_register(climb, REG_LINK) : 0;
}

static bool step_by(struct climb *climb, const struct unwind_rule *rule)
{
	struct position caller = climb->at;
	if (rule->cfa.source == REG_FP && !caller.has_fp)
		return false;
	caller.sp = (rule->cfa.source == REG_FP ? caller.fp : caller.sp) + rule->cfa.offset;
	caller.pc = link_register(climb);
	for (const struct recovery *saved = rule->registers; saved < rule->registers + rule->count;
	     saved++) {
		bool is_in_slot = saved->kind == RECOVER_LOAD_CFA_OFFSET;
		if (saved->target == REG_FP)
			caller.has_fp = is_in_slot &&
					climb_load(climb, caller.sp + saved->offset, &caller.fp);
		else if (is_in_slot && !climb_load(climb, caller.sp + saved->offset, &caller.pc))
			return false;
	}
	return climb_to(climb, caller, blob_is_method(climb->at.blob));
}

/* A compiled caller's stack pointer is by then in a register that samples do not have. */
static bool step_between_tiers(struct climb *climb, struct position caller)
{
	caller.pc = link_register(climb);
	return climb_needs_no_sp(climb, caller.pc) && climb_to(climb, caller, true);
}

static bool step_from_blob(struct climb *climb)
{
	struct position at = climb->at;
	if (at.blob->kind == BLOB_ADAPTER && climb->is_exact)
		return step_between_tiers(climb, at);
	return step_by(climb, rule_at(climb->vm, at.blob, at.pc, climb->is_exact));
}

static bool step_from_entry(struct climb *climb, uint64_t frame_start)
{
	(void)frame_start; /* that one instruction sets the frame pointer */
	return step_between_tiers(climb, climb->at);
}

/* A return pops the frame record, and takes the caller's stack pointer from x20. */
static bool is_leaving(struct climb *climb, struct bytes code, struct position *caller)
{
	*caller = climb->at;
	caller->pc = link_register(climb);
	for (size_t i = 0; i < LONGEST_EXIT; i++) {
		uint32_t word = word_at(code, i * INSTRUCTION_SIZE);
		if (word == ARM64_RETURN)
			return true;
		if (word == POP_FRAME_RECORD)
			caller->has_fp = climb_load(climb, climb->at.sp + WORD, &caller->pc) &&
					 climb_load(climb, climb->at.sp, &caller->fp);
		else if (word != ALIGN_SP_TO_OPERANDS && word != SET_SP_TO_OPERANDS)
			return false;
		else if (!climb_needs_no_sp(climb, caller->pc))
			caller->sp = climb_register(climb, REG_X20) & ~UINT64_C(15);
	}
	return false;
}

static bool ends_with_call(struct bytes code)
{
	return arm64_is_call(word_at(code, code.size - INSTRUCTION_SIZE));
}

static struct branch read_branch(struct bytes code)
{
	uint32_t word = word_at(code, 0);
	return (struct branch){INSTRUCTION_SIZE, arm64_is_direct_branch(word), arm64_is_call(word),
			       arm64_branch_distance(word)};
}

const struct jvm_cpu jvm_on_arm64 = {
	.elf_machine = EM_AARCH64,
	.method = REG_X12,
	.bytecode_pointer = REG_X22,
	.thread = REG_X28,
	.bytecode_pointer_slot = -9,
	.callers_lend_stack = true,
	.frame_start = "\xfd\x43\x01\x91", /* add x29, sp, #80 */
	.ends_with_call = ends_with_call,
	.read_branch = read_branch,
	.step_from_blob = step_from_blob,
	.step_from_entry = step_from_entry,
	.is_leaving = is_leaving,
};
