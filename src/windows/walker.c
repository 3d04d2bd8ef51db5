#include "windows/walker.h"

#include <dbghelp.h>

#include "base/text.h"
#include "windows/managed.h"

struct walker {
	struct live_process *process;
	HANDLE thread;
	CONTEXT context; /* of the frame that is next */
	uint64_t stack_start;
	struct buffer stack;
	bool is_cut;
	STACKFRAME64 state; /* dbghelp's, between the frames of one run of native code */
	VECTOR(frame_id) frames;
	const char *system_call;
};

static void walker_deinit(struct walker *walker)
{
	buffer_deinit(&walker->stack);
	vector_free(&walker->frames);
}

/* dbghelp's callback is given no context. */
static const struct walker *current_walker;

static bool read_stack(const struct walker *walker, uint64_t address, void *out, size_t size)
{
	struct bytes rest =
		bytes_after(buffer_bytes(&walker->stack), address - walker->stack_start);
	return rest.size >= size && size && memcpy(out, rest.data, size);
}

static BOOL CALLBACK read_memory(HANDLE process, DWORD64 address, void *out, DWORD size,
				 DWORD *done)
{
	(void)process;
	/* All that is not code is the stack, which has changed by now. */
	bool is_read = process_module_at(current_walker->process, address)
			       ? process_read_module(current_walker->process, address, out, size)
			       : read_stack(current_walker, address, out, size);
	if (done)
		*done = is_read ? size : 0;
	return is_read;
}

/* A stack's committed pages are one region, up to its top. */
static bool copy_thread(struct walker *walker, size_t limit)
{
	HANDLE process = walker->process->handle;
	MEMORY_BASIC_INFORMATION region;
	/* NOLINTNEXTLINE(misc-redundant-expression): both name the architecture. */
	walker->context.ContextFlags = CONTEXT_CONTROL | CONTEXT_INTEGER;
	if (SuspendThread(walker->thread) == (DWORD)-1)
		return false;
	bool is_seen = GetThreadContext(walker->thread, &walker->context);
	walker->stack_start = walker->context.Rsp;
	if (is_seen &&
	    VirtualQueryEx(process, (void *)walker->stack_start, &region, sizeof(region))) {
		size_t size =
			(uintptr_t)region.BaseAddress + region.RegionSize - walker->stack_start;
		walker->is_cut = size > limit;
		size = MIN(size, limit);
		vector_reserve(&walker->stack, size);
		if (ReadProcessMemory(process, (void *)walker->stack_start, walker->stack.items,
				      size, NULL))
			walker->stack.count = size;
	}
	ResumeThread(walker->thread);
	return is_seen;
}

static bool step_natively(struct walker *walker)
{
	STACKFRAME64 *state = &walker->state;
	/* The first call gives the frame that it starts from. */
	for (int calls = state->AddrPC.Offset ? 1 : 2; calls; calls--) {
		if (calls == 2)
			*state = (STACKFRAME64){
				.AddrPC = {walker->context.Rip, .Mode = AddrModeFlat},
				.AddrFrame = {walker->context.Rbp, .Mode = AddrModeFlat},
				.AddrStack = {walker->context.Rsp, .Mode = AddrModeFlat}};
		if (StackWalk64(IMAGE_FILE_MACHINE_AMD64, walker->process->handle, walker->thread,
				state, &walker->context, read_memory, SymFunctionTableAccess64,
				SymGetModuleBase64, NULL))
			continue;
		/* Wine's fails after the step, if the caller is in no module that it knows. */
		*state = (STACKFRAME64){0};
		return calls == 1;
	}
	walker->context.Rip = state->AddrPC.Offset;
	walker->context.Rsp = state->AddrStack.Offset;
	return true;
}

static DWORD64 *register_in(CONTEXT *context, enum dwarf_register number)
{
	DWORD64 *const registers[REGISTER_COUNT] = {
		&context->Rax, &context->Rdx, &context->Rcx, &context->Rbx, &context->Rsi,
		&context->Rdi, &context->Rbp, &context->Rsp, &context->R8,  &context->R9,
		&context->R10, &context->R11, &context->R12, &context->R13, &context->R14,
		&context->R15, &context->Rip};
	return registers[number];
}

/* The rules of generated code say only where in the stack registers were saved. */
static bool step_by_rule(struct walker *walker, const struct unwind_rule *rule)
{
	if (!rule || rule->cfa.kind != RECOVER_REGISTER_OFFSET ||
	    rule->cfa.source >= REGISTER_COUNT)
		return false;
	uint64_t cfa = *register_in(&walker->context, rule->cfa.source) + rule->cfa.offset;
	for (const struct recovery *saved = rule->registers; saved < rule->registers + rule->count;
	     saved++)
		if (saved->kind != RECOVER_LOAD_CFA_OFFSET ||
		    (!read_stack(walker, cfa + saved->offset,
				 register_in(&walker->context, saved->target), sizeof(DWORD64)) &&
		     saved->target == REG_PC))
			return false;
	walker->context.Rsp = cfa;
	walker->state = (STACKFRAME64){0};
	return true;
}

static const char *system_call_of(const struct module *module, const struct site *site)
{
	const char *name = site->function ? site->function->name : "";
	return module->image->is_system &&
			       (text_starts_with(name, "Nt") || text_starts_with(name, "Zw"))
		       ? name + strlen("Nt")
		       : NULL;
}

static enum walk_end walk_frames(struct walker *walker)
{
	struct live_process *process = walker->process;
	for (;;) {
		bool is_leaf = !walker->frames.count;
		uint64_t address = address_of_call(walker->context.Rip, !is_leaf),
			 sp = walker->context.Rsp;
		struct code_site code = {0};
		if (!process_module_at(process, address))
			code = managed_locate(process, address, is_leaf);
		if (!process_module_at(process, address) && !code.frame.object)
			process_list_modules(process);
		const struct module *module = process_module_at(process, address);
		if (!module && !code.frame.object)
			return is_leaf ? WALK_NO_RULE : WALK_BAD_FRAME;
		const struct site *site = module ? image_site(process->recorder, process->handle,
							      module, address, is_leaf)
						 : &(struct site){recorder_intern_frame(
							   process->recorder, code.frame)};
		vector_push(&walker->frames, site->frame);
		walker->system_call =
			module && is_leaf ? system_call_of(module, site) : walker->system_call;
		array_each(root,
			   ((const char *const[]){"RtlUserThreadStart", "LdrInitializeThunk"}))
			if (site->function && text_equal(site->function->name, *root))
				return WALK_AT_ROOT;
		bool is_native = module && !module->image->assembly;
		if (module && !is_native)
			code.rule =
				pe_table_rule(&module->image->precompiled,
					      (struct image_addr){address - module->base}, is_leaf);
		if (!(is_native ? step_natively(walker) : step_by_rule(walker, code.rule)) ||
		    walker->context.Rsp <= sp)
			return walker->is_cut ? WALK_PAST_COPY
			       : is_native    ? WALK_BAD_FRAME
					      : WALK_NO_RULE;
	}
}

struct sighting walk_thread(struct live_process *process, HANDLE thread, size_t stack_limit)
{
	AUTO(walker) struct walker walker = {process, thread};
	if (!copy_thread(&walker, stack_limit))
		return (struct sighting){0};
	current_walker = &walker;
	stack_id stack = recorder_truncation(process->recorder, walk_frames(&walker));
	current_walker = NULL;
	while (walker.frames.count)
		stack = recorder_intern_call(
			process->recorder,
			(struct stack){stack, walker.frames.items[--walker.frames.count]});
	return (struct sighting){stack, walker.system_call};
}
