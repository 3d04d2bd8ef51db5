#include "collector/unwinder.h"

#include "collector/assemblies.h"
#include "engines/memory.h"
#include "unwind/frame_size.h"
#include "unwind/guess.h"

struct process_code {
	struct objects *objects;
	const struct address_space *space;
	struct runtime *runtime, *listed_code;
	const struct snapshot *snapshot;
	struct code_map map;
};

static bool locate_precompiled(struct mapped_object *assembly, uint64_t file_offset, bool is_exact,
			       struct code_site *site)
{
	*site = (struct code_site){.frame.object = assembly ? assembly->local_id : 0,
				   .is_checked = true};
	if (!assembly || !assembly->precompiled ||
	    !pe_address_of(&assembly->precompiled->file, file_offset, &site->frame.address))
		return false;
	site->rule = pe_table_rule(assembly->precompiled, site->frame.address, is_exact);
	return true;
}

/* A runtime maps its code a little at a time. */
static struct run_addr start_of_region(const struct address_space *space,
				       const struct mapping *mapping)
{
	while (mapping > space->items && mapping[-1].end.v == mapping->start.v &&
	       mapping[-1].object == mapping->object)
		mapping--;
	return mapping->start;
}

/* A runtime may map its own file a second time. */
static bool is_walked_by(const struct runtime *runtime, const struct mapped_object *object,
			 uint64_t file_offset, struct image_addr *address)
{
	if (!runtime || !runtime->walks_code_of_no_file)
		return false;
	return object->record.kind == OBJECT_UNKNOWN ||
	       (object->runtime == runtime->ops &&
		elf_code_address(&object->file, file_offset, address) &&
		image_range_has(runtime->own_code_in_file, *address));
}

static bool locate(void *context, const struct frame_state *state, struct run_addr pc,
		   bool is_exact, struct code_site *site)
{
	const struct process_code *code = context;
	if (runtime_has_code_at(code->runtime, pc)) {
		*site = (struct code_site){.is_managed = true};
		return true;
	}
	struct mapping *mapping = address_space_find(code->space, pc);
	if (!mapping)
		return false;
	if (code->listed_code && mapping->object->record.kind == OBJECT_UNKNOWN) {
		*site = code->listed_code->ops->locate(code->listed_code, code->snapshot, pc,
						       is_exact, mapping->start);
		if (site->frame.object)
			return true;
	}
	struct runtime *runtime = code->runtime;
	if (runtime && !runtime->ops->yielding && mapping->object->record.kind == OBJECT_UNKNOWN &&
	    !mapping->is_examined)
		assemblies_examine_mapping(code->objects, code->space, mapping,
					   code->snapshot->tid);
	struct mapped_object *object = mapping->object;
	struct unwind_table *table = object_unwind_table(object);
	uint64_t file_offset = pc.v - mapping->start.v + mapping->file_offset;
	*site = (struct code_site){.frame.object = object->local_id};
	if (is_walked_by(runtime, object, file_offset, &site->frame.address)) {
		site->is_managed = true;
	} else if (object->record.kind == OBJECT_UNKNOWN && runtime && runtime->ops->locate &&
		   runtime->is_readable) {
		*site = runtime->ops->locate(runtime, code->snapshot, pc, is_exact,
					     start_of_region(code->space, mapping));
		if (!site->frame.object)
			*site = (struct code_site){{object->local_id},
						   guess_rule_blindly(state->isa)};
	} else if (object->record.kind == OBJECT_UNKNOWN) {
		site->rule = guess_rule_blindly(state->isa);
	} else if (object->precompiled) {
		return locate_precompiled(object, file_offset, is_exact, site);
	} else if (!table) {
		site->frame.address.v = file_offset;
	} else if (elf_code_address(&object->file, file_offset, &site->frame.address)) {
		site->rule = unwind_table_rule(table, site->frame.address, is_exact);
	} else {
		object = assemblies_in_bundle_at(code->objects, object, &file_offset);
		return locate_precompiled(object, file_offset, is_exact, site);
	}
	return true;
}

static struct code_place place_of(const struct process_code *code, const struct code_site *site)
{
	return (struct code_place){
		object_unwind_table(objects_get(code->objects, site->frame.object)),
		site->frame.address};
}

static bool confirm_call(void *context, const struct code_site *caller,
			 const struct code_site *callee)
{
	if (caller->is_managed || caller->is_checked)
		return (caller->is_managed || caller->rule) &&
		       callee->rule->origin != RULE_ASSUMED_FRAMELESS;
	/* The kernel, and no call, leads to a signal trampoline and from there to the handler. */
	if (callee->rule->is_signal_frame || (caller->rule && caller->rule->is_signal_frame))
		return true;
	return guess_is_confirmed(place_of(context, caller), place_of(context, callee),
				  callee->rule->origin);
}

static bool measure_frame(void *context, const struct code_site *site, struct frame_size *size)
{
	const struct unwind_table *table = place_of(context, site).table;
	return table && frame_size_at(table, site->frame.address, site->rule, size);
}

static bool walk_managed(void *context, struct frame_state *state, bool is_exact, struct walk *walk)
{
	const struct process_code *code = context;
	return code->runtime->ops->walk(code->runtime, &code->map, code->snapshot, state, is_exact,
					walk);
}

static void push_frame(struct unwinder *unwinder, const struct mapped_object *object,
		       uint64_t address)
{
	vector_push(&unwinder->frames, (struct frame){object->local_id, {address}});
}

/* While an exec is under way the registers are the old image's, and the new one has no stack yet.
 */
static bool has_user_stack(struct live_process *process, const struct snapshot *snapshot)
{
	if (process->is_in_exec && snapshot->kernel_depth &&
	    !stack_copy_has_start(&snapshot->stack))
		return false;
	struct run_addr pc = {snapshot->registers.value[REG_PC]};
	if (process->is_in_exec && snapshot->kernel_depth &&
	    !address_space_find(&process->space, pc))
		return false;
	process->is_in_exec = false;
	return snapshot->user_state != USER_STATE_NONE || !snapshot->kernel_depth;
}

static enum walk_end push_user_frames(struct unwinder *unwinder, const struct live_process *process,
				      const struct snapshot *snapshot)
{
	struct runtime *runtime = process->runtime;
	struct walk walk = {.capacity = walk_capacity_for(&snapshot->stack)};
	vector_reserve(&unwinder->frames,
		       unwinder->frames.count + walk.capacity + snapshot->script.depth);
	vector_reserve(&unwinder->stack_pointers, walk.capacity);
	walk.frames = unwinder->frames.items + unwinder->frames.count;
	walk.stack_pointers = unwinder->stack_pointers.items;
	struct process_code code = {&unwinder->objects,
				    &process->space,
				    runtime,
				    process->listed_code,
				    snapshot,
				    {&code, locate, confirm_call, measure_frame, walk_managed}};
	walk_stack(&code.map, snapshot, &walk);
	if (runtime && runtime->ops->add_frames && walk.depth)
		runtime->ops->add_frames(runtime, snapshot, &walk);
	unwinder->frames.count += walk.depth;
	unwinder->guessed_samples += walk.guessed;
	if (walk.end == WALK_STACK_UNREADABLE && !snapshot->stack.has_page &&
	    !unwinder->is_of_the_past)
		memory_fill_holes(snapshot->tid,
				  snapshot->stack.start.v + snapshot->stack.bytes.size,
				  walk.missing.v);
	if (!walk.depth)
		push_frame(unwinder, objects_unknown(&unwinder->objects), 0);
	return walk.end;
}

/* Not every thread of a runtime has a name to know it by. */
static enum thread_work work_in_frames(const struct unwinder *unwinder,
				       const struct live_thread *thread, bool is_whole)
{
	enum {
		FRAMES_OF_THREAD_START = 3
	};
	bool is_started_by_runtime = false;
	vector_each(frame, &unwinder->frames) {
		const struct code_object *object =
			&objects_get(&unwinder->objects, frame->object)->record;
		if (object_is_method(object->kind))
			return WORK_OF_PROGRAM;
		is_started_by_runtime |=
			(object->flags & OBJECT_IS_RUNTIME) &&
			vector_last(&unwinder->frames) - frame < FRAMES_OF_THREAD_START;
	}
	return is_whole && is_started_by_runtime &&
			       thread->record.tid != thread->process->record.pid
		       ? WORK_OF_RUNTIME
		       : thread->work;
}

stack_id unwinder_unseen_stack(struct unwinder *unwinder, enum walk_end reason)
{
	struct frame mark = {objects_truncation(&unwinder->objects, reason)->local_id};
	return stacks_intern(&unwinder->stacks, &unwinder->objects, &mark, 1);
}

stack_id unwinder_stack_of(struct unwinder *unwinder, struct live_thread *thread,
			   const struct snapshot *snapshot)
{
	if (snapshot->user_state == USER_STATE_AS_BEFORE && thread->last_stack)
		return thread->last_stack;
	if (snapshot->user_state >= USER_STATE_AS_BEFORE)
		return unwinder_unseen_stack(unwinder, WALK_UNSEEN);
	unwinder->frames.count = 0;
	for (size_t i = 0; i < snapshot->kernel_depth; i++)
		push_frame(unwinder, objects_kernel(&unwinder->objects),
			   address_of_call(snapshot->kernel_pcs[i], i > 0));

	enum walk_end end = WALK_AT_ROOT;
	if (snapshot->kernel_cut)
		end = WALK_KERNEL_LIMIT;
	else if (has_user_stack(thread->process, snapshot))
		end = push_user_frames(unwinder, thread->process, snapshot);
	enum thread_work work = thread->work;
	if (thread->process->runtime && thread->process->runtime->ops->role_of &&
	    work != WORK_OF_PROGRAM)
		thread->work = work_in_frames(unwinder, thread, end == WALK_AT_ROOT);
	if (thread->work != work)
		tasks_send_thread(unwinder->tasks, thread);
	if (end != WALK_AT_ROOT)
		push_frame(unwinder, objects_truncation(&unwinder->objects, end), 0);

	return thread->last_stack = stacks_intern(&unwinder->stacks, &unwinder->objects,
						  unwinder->frames.items, unwinder->frames.count);
}

void unwinder_deinit(struct unwinder *unwinder)
{
	stacks_deinit(&unwinder->stacks);
	objects_deinit(&unwinder->objects);
	vector_free(&unwinder->frames);
	vector_free(&unwinder->stack_pointers);
}
