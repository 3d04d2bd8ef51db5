#include "import/perf/stacks.h"

#include "base/text.h"
#include "import/binaries.h"

enum {
	USUAL_CHAIN_LIMIT = 127
};

static void split_chain(struct recorded_stacks *stacks, uint16_t flags,
			const struct recorded_sample *sample)
{
	stacks->kernel_pcs.count = stacks->user_pcs.count = 0;
	uint64_t context = 0;
	for (struct cursor chain = cursor_over(sample->chain); cursor_left(&chain);) {
		uint64_t pc = take_u64(&chain);
		if (pc >= (uint64_t)PERF_CONTEXT_MAX)
			context = pc;
		else if (context == (uint64_t)PERF_CONTEXT_KERNEL)
			vector_push(&stacks->kernel_pcs, pc);
		else if (context == (uint64_t)PERF_CONTEXT_USER)
			vector_push(&stacks->user_pcs, pc);
	}
	/* A precise sample's own pc is earlier than that of its chain. */
	uint16_t mode = flags & PERF_RECORD_MISC_CPUMODE_MASK;
	if (mode == PERF_RECORD_MISC_KERNEL && sample->pc) {
		vector_extend_to(&stacks->kernel_pcs, 1);
		stacks->kernel_pcs.items[0] = sample->pc;
	} else if (mode == PERF_RECORD_MISC_USER && sample->pc) {
		stacks->kernel_pcs.count = 0;
		vector_extend_to(&stacks->user_pcs, 1);
		stacks->user_pcs.items[0] = sample->pc;
	}
	if (stacks->kernel_pcs.count)
		kernel_settle(&stacks->kernel, stacks->recording);
	vector_each(pc, &stacks->kernel_pcs)
		*pc = kernel_address(&stacks->kernel, *pc);
}

/* From the number that perf has for it. */
static uint16_t register_of(enum instruction_set isa, size_t number)
{
	enum {
		X86_R8 = 16
	};
	static const uint8_t of_x86[] = {REG_AX, REG_BX, REG_CX, REG_DX, REG_SI,
					 REG_DI, REG_FP, REG_SP, REG_PC};
	if (isa == ISA_ARM64)
		return register_of_number(number, isa);
	return number < sizeof(of_x86)			 ? of_x86[number]
	       : number >= X86_R8 && number < X86_R8 + 8 ? REG_8 + number - X86_R8
							 : REGISTER_COUNT;
}

static void take_registers(struct snapshot *snapshot, enum instruction_set isa, uint64_t mask,
			   const struct recorded_sample *sample)
{
	struct registers *registers = &snapshot->registers;
	for (struct cursor values = cursor_over(sample->registers); cursor_left(&values);
	     mask &= mask - 1) {
		uint16_t own = register_of(isa, __builtin_ctzll(mask));
		uint64_t value = take_u64(&values);
		if (own < REGISTER_COUNT) {
			registers->value[own] = value;
			registers->known |= 1U << own;
		}
	}
	if (!registers->value[REG_PC])
		return;
	snapshot->user_state = isa == ISA_ARM64 ? USER_STATE_ARM64
			       : sample->register_abi == PERF_SAMPLE_REGS_ABI_32
				       ? USER_STATE_32_BIT
				       : USER_STATE_64_BIT;
	/* The recording does not tell how wide addresses are, and few are wider than 48 bits. */
	snapshot->signature_bits = isa == ISA_ARM64 ? UINT64_C(0x7f) << 48 : 0;
	snapshot->in_system_call = isa != ISA_ARM64 && snapshot->kernel_depth &&
				   registers->value[REG_CX] == registers->value[REG_PC];
}

static stack_id unwind(struct recorded_stacks *stacks, struct live_thread *thread,
		       const struct perf_event_attr *attributes,
		       const struct recorded_sample *sample)
{
	struct snapshot snapshot = {.kernel_pcs = stacks->kernel_pcs.items,
				    .kernel_depth = stacks->kernel_pcs.count};
	snapshot.kernel_cut = snapshot.kernel_depth >=
			      (size_t)(attributes->sample_max_stack ?: USUAL_CHAIN_LIMIT);
	take_registers(&snapshot, stacks->recording->isa, attributes->sample_regs_user, sample);
	uint64_t *pc = &snapshot.registers.value[REG_PC];
	snapshot.has_earlier_pc = !snapshot.kernel_depth && attributes->precise_ip;
	*pc = !snapshot.kernel_depth && stacks->user_pcs.count ? stacks->user_pcs.items[0] : *pc;
	snapshot.stack = (struct stack_copy){
		{snapshot.registers.value[REG_SP]}, sample->stack, sample->fills_stack};
	return unwinder_stack_of(&stacks->recording->transcript->unwinder, thread, &snapshot);
}

/* Its frame has no object if there is no code. */
static struct code_site site_at(const struct live_process *process, struct run_addr pc,
				bool is_exact)
{
	const struct mapping *mapping = address_space_find(&process->space, pc);
	if (!mapping)
		return (struct code_site){0};
	struct mapped_object *object = mapping->object;
	struct code_site site = {0};
	if (object->record.kind == OBJECT_UNKNOWN)
		site.frame = process->listed_code->ops
				     ->locate(process->listed_code, &(struct snapshot){0}, pc,
					      is_exact, mapping->start)
				     .frame;
	if (!site.frame.object)
		site.frame =
			frame_in_binary(object, pc.v - mapping->start.v + mapping->file_offset);
	if (site.frame.object && object_unwind_table(object))
		site.rule = unwind_table_rule(&object->table, site.frame.address, is_exact);
	return site;
}

/* The chain then skips its caller, or goes on with whatever the register holds. */
static bool lacks_frame_pointer(const struct unwind_rule *rule, enum instruction_set isa)
{
	if (!rule || rule->origin != RULE_FROM_TABLE || rule->cfa.source == REG_FP ||
	    rule->cfa.kind != RECOVER_REGISTER_OFFSET)
		return false;
	for (size_t i = 0; isa == ISA_ARM64 && i < rule->count; i++)
		if (rule->registers[i].target == REG_FP)
			return false;
	return true;
}

static bool is_in_c_library(const struct objects *objects, struct frame frame)
{
	const char *name = path_base_name(objects_get(objects, frame.object)->record.path ?: "");
	array_each(start, ((const char *const[]){"libc.so", "libc-2.", "libpthread", "ld-musl"}))
		if (text_starts_with(name, *start))
			return true;
	return false;
}

/* Few C libraries keep frame pointers, so a whole chain ends where one calls main or a thread. */
static bool ends_at_start(const struct unwinder *unwinder, size_t user_depth)
{
	const struct frame *last = vector_last(&unwinder->frames);
	return user_depth > 1 && is_in_c_library(&unwinder->objects, last[0]) &&
	       !is_in_c_library(&unwinder->objects, last[-1]);
}

static enum walk_end follow_user_chain(struct recorded_stacks *stacks,
				       const struct live_process *process)
{
	struct unwinder *unwinder = &stacks->recording->transcript->unwinder;
	const struct unwind_rule *rule = NULL;
	size_t depth = 0;
	bool has_gap = false;
	for (; depth < stacks->user_pcs.count && !(rule && rule->is_root); depth++) {
		bool is_exact = !depth || (rule && rule->is_signal_frame);
		struct run_addr pc = {address_of_call(stacks->user_pcs.items[depth], !is_exact)};
		struct code_site site = site_at(process, pc, is_exact);
		if (!site.frame.object)
			break;
		has_gap |= lacks_frame_pointer(rule, stacks->recording->isa);
		rule = site.rule;
		vector_push(&unwinder->frames, site.frame);
	}
	if (!depth)
		vector_push(&unwinder->frames,
			    (struct frame){objects_unknown(&unwinder->objects)->local_id});
	stacks->gapped += has_gap;
	return (rule && rule->is_root) || ends_at_start(unwinder, depth) ? WALK_AT_ROOT
									 : WALK_FRAME_POINTERS_END;
}

static stack_id follow_chain(struct recorded_stacks *stacks, struct live_thread *thread,
			     const struct perf_event_attr *attributes)
{
	struct unwinder *unwinder = &stacks->recording->transcript->unwinder;
	unwinder->frames.count = 0;
	vector_each(pc, &stacks->kernel_pcs)
		vector_push(&unwinder->frames,
			    (struct frame){objects_kernel(&unwinder->objects)->local_id,
					   {address_of_call(*pc, pc > stacks->kernel_pcs.items)}});
	enum walk_end end = stacks->user_pcs.count || !stacks->kernel_pcs.count
				    ? follow_user_chain(stacks, thread->process)
			    : thread->process->space.count && attributes->exclude_callchain_user
				    ? WALK_NOT_RECORDED
				    : WALK_AT_ROOT;
	if (!(attributes->sample_type & PERF_SAMPLE_CALLCHAIN) ||
	    (end && attributes->exclude_callchain_user))
		end = WALK_NOT_RECORDED;
	else if (unwinder->frames.count >=
		 (size_t)(attributes->sample_max_stack ?: USUAL_CHAIN_LIMIT))
		end = WALK_TOO_DEEP;
	if (end)
		vector_push(&unwinder->frames,
			    (struct frame){objects_truncation(&unwinder->objects, end)->local_id});
	return thread->last_stack = stacks_intern(&unwinder->stacks, &unwinder->objects,
						  unwinder->frames.items, unwinder->frames.count);
}

stack_id recorded_stack_of(struct recorded_stacks *stacks, struct live_thread *thread,
			   const struct perf_event_attr *attributes, uint16_t flags,
			   const struct recorded_sample *sample)
{
	split_chain(stacks, flags, sample);
	return sample->registers.size && (attributes->sample_type & PERF_SAMPLE_STACK_USER) &&
			       stacks->recording->isa != ISA_OTHER
		       ? unwind(stacks, thread, attributes, sample)
		       : follow_chain(stacks, thread, attributes);
}

void recorded_stacks_deinit(struct recorded_stacks *stacks)
{
	vector_free(&stacks->kernel_pcs);
	vector_free(&stacks->user_pcs);
}
