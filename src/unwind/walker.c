#include "unwind/walker.h"

#include "base/inline.h"
#include "unwind/expression.h"
#include "unwind/guess.h"

enum {
	RED_ZONE_SIZE = 128,
	MOST_PUSHED_ARGUMENTS = 8,
};

static ALWAYS_INLINE struct value load_saved(const struct frame_state *state,
					     const struct recovery *recovery, struct value slot)
{
	if (slot.status != VALUE_KNOWN)
		return slot;
	/* Compilers do not mark the pops of an epilogue: a slot just below sp has been restored. */
	if (recovery->target != REG_PC &&
	    state->registers.value[REG_SP] - slot.v - 1 < RED_ZONE_SIZE)
		return frame_state_register(state, recovery->target, 0);
	return frame_state_load(state, slot.v, frame_state_word_size(state));
}

/* `cfa` is NULL while it is the CFA itself that is being recovered. */
static ALWAYS_INLINE struct value recover(const struct frame_state *state,
					  const struct recovery *recovery, const uint64_t *cfa)
{
	struct bytes expression = bytes_of(recovery->expression, recovery->expression_size);
	struct value from_cfa = cfa ? (struct value){VALUE_KNOWN, *cfa + (uint64_t)recovery->offset}
				    : (struct value){VALUE_UNKNOWABLE, 0};
	switch (recovery->kind) {
	case RECOVER_LOAD_CFA_OFFSET:
		return load_saved(state, recovery, from_cfa);
	case RECOVER_CFA_OFFSET:
		return from_cfa;
	case RECOVER_REGISTER_OFFSET:
		return frame_state_register(state, recovery->source, recovery->offset);
	case RECOVER_LOAD_EXPRESSION:
		return load_saved(state, recovery, expression_evaluate(expression, state, cfa));
	case RECOVER_EXPRESSION:
		return expression_evaluate(expression, state, cfa);
	default:
		return (struct value){VALUE_UNKNOWABLE, 0};
	}
}

/* Moves `state` to the caller and gives its pc, or else says what was in the way. */
static struct value step_to_caller(struct frame_state *state, const struct unwind_rule *rule)
{
	struct value cfa = recover(state, &rule->cfa, NULL);
	if (cfa.status != VALUE_KNOWN)
		return cfa;
	struct registers caller = state->registers;
	caller.value[REG_SP] = cfa.v;
	struct value pc = {VALUE_UNKNOWABLE, 0};
	for (size_t i = 0; i < rule->count; i++) {
		const struct recovery *recovery = &rule->registers[i];
		struct value value = recover(state, recovery, &cfa.v);
		caller.value[recovery->target] = value.v;
		caller.known &= ~(1U << recovery->target);
		caller.known |= (uint32_t)(value.status == VALUE_KNOWN) << recovery->target;
		if (recovery->target == REG_PC)
			pc = value;
	}
	if (pc.status != VALUE_KNOWN)
		return pc;
	caller.value[REG_PC] = pc.v &= ~state->signature_bits;

	/* Stacks grow down. vfork keeps its return address in a register, and so has no frame. */
	uint64_t old_sp = state->registers.value[REG_SP], new_sp = caller.value[REG_SP];
	bool advanced =
		new_sp > old_sp || (new_sp == old_sp && pc.v != state->registers.value[REG_PC]);
	if (!register_is_known(&caller, REG_SP) || (!advanced && !rule->is_signal_frame))
		return (struct value){VALUE_UNKNOWABLE, 0};
	state->registers = caller;
	return pc;
}

enum walk_end walk_end_of_missing(const struct stack_copy *stack, uint64_t address)
{
	if (address < stack->start.v)
		return WALK_BAD_FRAME;
	return stack->cut_at_limit && !stack_copy_spans(stack, address) ? WALK_PAST_COPY
									: WALK_STACK_UNREADABLE;
}

static enum walk_end explain(struct value failure, const struct frame_state *state,
			     const struct unwind_rule *rule, bool after_signal)
{
	const struct stack_copy *stack = state->stack;
	if (stack_copy_spans(stack->suspended, state->registers.value[REG_SP] - 1) ||
	    stack_copy_spans(stack->suspended, state->registers.value[REG_SP]))
		stack = stack->suspended;
	bool is_assumed = rule->origin >= RULE_ASSUMED_FRAME_POINTER && stack->bytes.size;
	if (failure.status != VALUE_OUTSIDE_COPY)
		return is_assumed ? WALK_NO_RULE : WALK_BAD_FRAME;
	if (after_signal && state->registers.value[REG_SP] - stack->start.v > stack->bytes.size)
		return WALK_OTHER_STACK;
	if (is_assumed)
		return WALK_NO_RULE;
	return walk_end_of_missing(stack, failure.v);
}

static bool locate(const struct code_map *code, const struct frame_state *state, bool is_return,
		   struct code_site *site)
{
	struct run_addr pc = {address_of_call(state->registers.value[REG_PC], is_return)};
	return code->locate(code->context, state, pc, !is_return, site);
}

static bool lacks_frame_pointer(const struct frame_state *state, const struct unwind_rule *rule)
{
	return rule->cfa.kind == RECOVER_REGISTER_OFFSET && rule->cfa.source == REG_FP &&
	       !register_is_known(&state->registers, REG_FP);
}

/* The frame is as large as its prologue made it, but for arguments that were pushed since. */
static bool recover_frame_pointer(const struct code_map *code, struct frame_state *state,
				  const struct code_site *site)
{
	struct frame_size size;
	if (!code->measure_frame || !code->measure_frame(code->context, site, &size))
		return false;
	/* Where an old return address may lie, only one from a call to this very function counts.
	 */
	struct unwind_rule doubtful = {.origin = RULE_ASSUMED_FRAMELESS};
	struct code_site callee = {site->frame, size.may_have_padding ? &doubtful : site->rule};
	for (uint64_t pushed = 0; pushed <= MOST_PUSHED_ARGUMENTS; pushed++) {
		struct frame_state trial = *state;
		trial.registers.value[REG_FP] =
			trial.registers.value[REG_SP] + size.bytes + pushed * sizeof(uint64_t);
		trial.registers.known |= 1U << REG_FP;
		struct frame_state above = trial;
		struct code_site caller;
		if (step_to_caller(&above, site->rule).status == VALUE_KNOWN &&
		    locate(code, &above, true, &caller) &&
		    (caller.frame.address.v || caller.is_managed) &&
		    code->confirm_call(code->context, &caller, &callee)) {
			*state = trial;
			return true;
		}
	}
	return false;
}

/* An ARM64 frame record may lie anywhere in its frame, but the caller's rule tells where its own
 * is. */
static bool settle_stack_pointer(struct frame_state *state, const struct unwind_rule *rule)
{
	if (rule->cfa.kind != RECOVER_REGISTER_OFFSET || rule->cfa.source != REG_SP)
		return true;
	uint64_t *values = state->registers.value;
	for (size_t i = 0; i < rule->count; i++) {
		const struct recovery *saved = &rule->registers[i];
		if (saved->target != REG_FP || saved->kind != RECOVER_LOAD_CFA_OFFSET)
			continue;
		uint64_t sp = values[REG_FP] - (uint64_t)(saved->offset + rule->cfa.offset);
		if (!register_is_known(&state->registers, REG_FP) || sp < values[REG_SP])
			return false;
		values[REG_SP] = sp;
		return true;
	}
	return false;
}

/*
 * Only a tracer can read the link register of a thread that is blocked in a leaf. GCC puts the
 * frame record of the leaf's caller at sp, and that leads on to all the others.
 */
static const struct unwind_rule *rule_to_follow(struct frame_state *state,
						const struct unwind_rule *rule, size_t depth)
{
	if (state->isa != ISA_ARM64 || depth > 1 || register_is_known(&state->registers, REG_FP))
		return rule;
	for (size_t i = 0; i < rule->count; i++) {
		if (rule->registers[i].target != REG_PC ||
		    rule->registers[i].kind != RECOVER_REGISTER_OFFSET || rule->is_signal_frame)
			continue;
		struct value cfa = recover(state, &rule->cfa, NULL);
		state->registers.value[REG_FP] = cfa.v;
		state->registers.known |= (uint32_t)(cfa.status == VALUE_KNOWN) << REG_FP;
		return guess_rule_blindly(ISA_ARM64);
	}
	return rule;
}

/* Leaves `site` at the native code that called them. */
static bool pass_managed_frames(const struct code_map *code, struct frame_state *state,
				bool is_exact, struct code_site *site, struct walk *walk)
{
	static const struct unwind_rule of_generated_code = {.origin = RULE_FROM_INSTRUCTION};
	walk->end = WALK_BAD_FRAME;
	return code->walk_managed(code->context, state, is_exact, walk) &&
	       walk->depth < walk->capacity && locate(code, state, true, site) &&
	       !site->is_managed &&
	       code->confirm_call(code->context, site,
				  &(struct code_site){site->frame, &of_generated_code});
}

static enum walk_end walk_from(const struct code_map *code, struct frame_state *state,
			       struct code_site site, bool is_exact, bool has_earlier_pc,
			       struct walk *walk)
{
	bool is_sp_guessed = false;
	for (bool after_signal = false; walk->depth < walk->capacity; is_exact = after_signal) {
		if (site.is_managed && !pass_managed_frames(code, state, is_exact, &site, walk))
			return walk->end;
		if (walk->stack_pointers)
			walk->stack_pointers[walk->depth] = state->registers.value[REG_SP];
		walk->frames[walk->depth++] = site.frame;
		const struct unwind_rule *rule = site.rule;
		if (!rule)
			return WALK_NO_RULE;
		if (rule->is_root)
			return WALK_AT_ROOT;
		if (is_sp_guessed && !settle_stack_pointer(state, rule))
			return WALK_NO_RULE;
		rule = site.rule = rule_to_follow(state, rule, walk->depth);
		is_sp_guessed = rule->guesses_sp;
		const struct stack_copy *suspended = state->stack->suspended;
		if (rule->stack_switch) {
			if (rule->stack_switch != SWITCH_TO_SUSPENDED || !suspended)
				return WALK_STACK_SWITCH;
			state->stack = suspended;
			state->registers.value[REG_SP] = suspended->start.v;
		}
		if (lacks_frame_pointer(state, rule) && !recover_frame_pointer(code, state, &site))
			return WALK_NO_FRAME_POINTER;
		struct value pc = step_to_caller(state, rule);
		if (pc.status != VALUE_KNOWN) {
			walk->missing.v = pc.v;
			return explain(pc, state, rule, after_signal);
		}

		after_signal = rule->is_signal_frame;
		bool is_vouched_for =
			rule->origin == RULE_FROM_TABLE && !(has_earlier_pc && walk->depth == 1);
		struct code_site caller;
		if (!locate(code, state, !after_signal, &caller))
			return is_vouched_for ? WALK_BAD_FRAME : WALK_NO_RULE;
		if (!is_vouched_for && !code->confirm_call(code->context, &caller, &site))
			return WALK_NO_RULE;
		/* No call precedes a signal trampoline; its rule starts a byte early to be found.
		 */
		if (!after_signal && caller.rule && caller.rule->is_signal_frame)
			caller.frame.address.v++;
		walk->guessed |= rule->origin >= RULE_FRAME_POINTER;
		site = caller;
	}
	return WALK_BAD_FRAME;
}

void walk_stack(const struct code_map *code, const struct snapshot *snapshot, struct walk *walk)
{
	struct frame_state state = {snapshot->registers, &snapshot->stack, snapshot_isa(snapshot),
				    snapshot->signature_bits};
	struct code_site site;
	walk->depth = 0;
	walk->guessed = false;
	if (!locate(code, &state, snapshot->in_system_call, &site))
		walk->end = WALK_NO_RULE;
	else
		walk->end = walk_from(code, &state, site, !snapshot->in_system_call,
				      snapshot->has_earlier_pc, walk);
}
