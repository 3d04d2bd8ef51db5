#include "agent/unwinding/stacks.h"

#include "agent/unwinding/rules.h"
#include "unwind/walker.h"

enum {
	DEEPEST_STACK = 1024,
	/* How far beyond what is known of a stack a table may lead, and a guess. */
	LARGEST_FRAME = 64 << 20,
	LARGEST_GUESSED_FRAME = 64 << 10,
};

struct walked_frame {
	const struct known_site *site;
	uintptr_t sp, fp;
	bool needs_fp; /* it or a caller finds its frame by this value */
	/* The words that led to its caller. */
	const uintptr_t *pc_slot, *fp_slot;
	uintptr_t pc_word;
};

struct stack_memory {
	uintptr_t low, high; /* what is known to be readable */
	uint32_t depth, generation;
	enum walk_end end;
	struct snapshot snapshot;
	struct walked_frame known[DEEPEST_STACK];     /* from the root on */
	struct walked_frame fresh[DEEPEST_STACK + 1]; /* from the leaf on */
	struct frame frames[DEEPEST_STACK];
	uint64_t words[DEEPEST_STACK];
};

struct stack_walk {
	struct walk walk;
	struct stack_memory *memory;
	uint32_t candidates; /* the known frames that may yet be met */
	bool is_thorough;    /* or else it follows only pc, sp and fp, which mostly do */
	bool has_met;
};

static uintptr_t page_of(uintptr_t address)
{
	return address / SMALLEST_PAGE * SMALLEST_PAGE;
}

static bool is_all_readable(uintptr_t start, uintptr_t end)
{
	while (start < end && is_readable(start))
		start += SMALLEST_PAGE;
	return start >= end;
}

static void find_stack(struct stack_memory *memory, uintptr_t sp)
{
	if (sp >= memory->low && sp < memory->high)
		return;
	if (memory->low - sp > LARGEST_FRAME || !is_all_readable(page_of(sp), memory->low)) {
		memory->high = page_of(sp) + SMALLEST_PAGE;
		memory->depth = 0;
	}
	memory->low = page_of(sp);
}

static bool reach_missing_word(struct stack_memory *memory, const struct walk *walk)
{
	uintptr_t end = page_of(walk->missing.v + sizeof(uint64_t) - 1) + SMALLEST_PAGE;
	if (end <= memory->high ||
	    end - memory->high >
		    (walk->end == WALK_NO_RULE ? LARGEST_GUESSED_FRAME : LARGEST_FRAME) ||
	    !is_all_readable(memory->high, end))
		return false;
	memory->high = end;
	return true;
}

/* From a known frame, a walk would read the same words again, so those are compared instead. */
static uint32_t count_unchanged(const struct stack_memory *memory, uintptr_t sp)
{
	uint32_t count = MIN(memory->depth, 1U);
	for (; count < memory->depth; count++) {
		const struct walked_frame *frame = &memory->known[count];
		if (frame->sp < sp || !frame->pc_slot || *frame->pc_slot != frame->pc_word ||
		    (frame->fp_slot && *frame->fp_slot != frame[-1].fp))
			break;
	}
	return count;
}

static bool locate(void *context, const struct frame_state *state, struct run_addr pc,
		   bool is_exact, struct code_site *site)
{
	static const struct unwind_rule stop = {.is_root = true};
	struct stack_walk *walk = context;
	const struct known_site *found = rules_find(pc.v, is_exact);
	if (!found)
		return false;
	uintptr_t sp = state->registers.value[REG_SP], fp = state->registers.value[REG_FP];
	const struct walked_frame *known = walk->memory->known;
	while (walk->candidates && known[walk->candidates - 1].sp < sp)
		walk->candidates--;
	const struct walked_frame *last = walk->candidates ? &known[walk->candidates - 1] : NULL;
	walk->has_met = last && last->sp == sp && last->site == found &&
			(!last->needs_fp || last->fp == fp) &&
			!(found->rule && found->rule->is_signal_frame);
	walk->is_thorough |= !found->is_plain;
	walk->memory->fresh[walk->walk.depth] = (struct walked_frame){found, sp, fp};
	*site = (struct code_site){{.address = {found->frame}},
				   walk->has_met       ? &stop
				   : walk->is_thorough ? found->rule
						       : found->brief_rule};
	return true;
}

static bool confirm_call(void *context, const struct code_site *caller,
			 const struct code_site *callee)
{
	(void)context;
	return callee->rule->is_signal_frame || (caller->rule && caller->rule->is_signal_frame) ||
	       rules_confirm_call(caller->frame.address.v, callee->frame.address.v,
				  callee->rule->origin);
}

/* Returns how many of the known frames it shares. The others are the fresh ones. */
static uint32_t walk_to_known(struct stack_memory *memory, const struct caller *caller,
			      uint32_t *fresh_count)
{
	struct snapshot *snapshot = &memory->snapshot;
	snapshot->registers.value[REG_PC] = caller->pc & ~snapshot->signature_bits;
	snapshot->registers.value[REG_SP] = snapshot->stack.start.v = caller->sp;
	snapshot->registers.value[REG_FP] = caller->fp;
	struct stack_walk state;
	for (bool is_thorough = false;;) {
		snapshot->stack.bytes =
			bytes_of((const void *)caller->sp, memory->high - caller->sp);
		state = (struct stack_walk){{memory->frames, DEEPEST_STACK},
					    memory,
					    count_unchanged(memory, caller->sp),
					    is_thorough};
		walk_stack(&(struct code_map){&state, locate, confirm_call}, snapshot, &state.walk);
		if (state.walk.end != WALK_AT_ROOT && reach_missing_word(memory, &state.walk))
			continue;
		if (state.walk.end != WALK_BAD_FRAME || is_thorough ||
		    state.walk.depth == DEEPEST_STACK)
			break;
		is_thorough = true;
	}

	*fresh_count = state.walk.depth;
	if (!state.has_met || state.walk.end != WALK_AT_ROOT) {
		memory->end = state.walk.end != WALK_AT_ROOT && *fresh_count == DEEPEST_STACK
				      ? WALK_TOO_DEEP
				      : state.walk.end;
		return 0;
	}
	if (--*fresh_count + state.candidates <= DEEPEST_STACK)
		return state.candidates;
	memory->depth = 0;
	return walk_to_known(memory, caller, fresh_count);
}

static void remember(struct stack_memory *memory, struct walked_frame frame)
{
	const struct known_site *site = frame.site;
	const struct walked_frame *caller =
		memory->depth ? &memory->known[memory->depth - 1] : NULL;
	if (caller && site->is_plain) {
		frame.needs_fp = site->uses_fp || (caller->needs_fp && !site->loads_fp);
		frame.pc_slot = (const uintptr_t *)(caller->sp + site->pc_offset);
		frame.pc_word = *frame.pc_slot;
		if (caller->needs_fp && site->loads_fp)
			frame.fp_slot = (const uintptr_t *)(caller->sp + site->fp_offset);
	}
	memory->known[memory->depth++] = frame;
}

static struct stack_memory *create_memory(void)
{
	struct stack_memory *memory = map_memory(sizeof(*memory));
	if (!memory)
		return NULL;
	memory->snapshot.user_state =
		NATIVE_ISA == ISA_ARM64 ? USER_STATE_ARM64 : USER_STATE_64_BIT;
	/* As after a system call, the pc lies just past the instruction that is meant. */
	memory->snapshot.in_system_call = true;
	memory->snapshot.registers.known = 1U << REG_PC | 1U << REG_SP | 1U << REG_FP;
	memory->snapshot.signature_bits = signature_bits();
	return memory;
}

void stacks_tell(struct agent_thread *thread, const struct caller *caller, enum agent_news news,
		 struct bytes record, struct agent_stack *stack)
{
	struct stack_memory *memory = thread->stacks.memory =
		thread->stacks.memory ?: create_memory();
	if (!memory) {
		link_count_loss(loss_of_news(news));
		return;
	}
	if (!thread->stacks.has_told)
		memory->low = memory->high = 0;
	uint32_t generation = SHARED_LOAD(rules_generation), fresh_count;
	if (memory->generation != generation || memory->end == WALK_TOO_DEEP)
		memory->depth = 0;
	memory->generation = generation;
	thread->stacks.has_told = false;
	find_stack(memory, caller->sp);
	memory->depth = stack->shared_frames = walk_to_known(memory, caller, &fresh_count);
	for (uint32_t i = 0; i < fresh_count; i++) {
		remember(memory, memory->fresh[fresh_count - 1 - i]);
		memory->words[i] = memory->frames[fresh_count - 1 - i].address.v;
	}
	stack->walk_end = memory->end;
	thread->stacks.has_told = link_tell(
		(struct agent_header){news, record.size / sizeof(uint64_t), thread->tid},
		record.data, bytes_of(memory->words, fresh_count * sizeof(*memory->words)));
}
