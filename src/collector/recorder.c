#include "collector/recorder.h"

#include "unwind/guess.h"

enum {
	CPU_TIME_SERIES = 1,
	MARK_SERIES
};

struct process_code {
	struct objects *objects;
	const struct address_space *space;
};

static bool locate(void *context, const struct frame_state *state, struct run_addr pc,
		   bool is_exact, struct code_site *site)
{
	(void)state; /* native code is described by its address alone */
	const struct process_code *code = context;
	const struct mapping *mapping = address_space_find(code->space, pc);
	if (!mapping)
		return false;
	struct mapped_object *object = mapping->object;
	struct unwind_table *table = object_unwind_table(object);
	uint64_t file_offset = pc.v - mapping->start.v + mapping->file_offset;
	*site = (struct code_site){.frame.object = object->local_id};
	if (object->record.kind == OBJECT_UNKNOWN) {
		site->rule = guess_rule_blindly();
	} else if (!table) {
		site->frame.address.v = file_offset;
	} else {
		if (!elf_code_address(&object->file, file_offset, &site->frame.address))
			return false;
		site->rule = unwind_table_rule(table, site->frame.address, is_exact);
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
	/* The kernel, and no call, leads to a signal trampoline and from there to the handler. */
	if (callee->rule->is_signal_frame || (caller->rule && caller->rule->is_signal_frame))
		return true;
	return guess_is_confirmed(place_of(context, caller), place_of(context, callee),
				  callee->rule->origin);
}

static void push_frame(struct recorder *recorder, const struct mapped_object *object,
		       uint64_t address)
{
	vector_push(&recorder->frames, (struct frame){object->local_id, {address}});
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

static enum walk_end push_user_frames(struct recorder *recorder, const struct live_process *process,
				      const struct snapshot *snapshot)
{
	struct walk walk = {.capacity = walk_capacity_for(&snapshot->stack)};
	vector_reserve(&recorder->frames, recorder->frames.count + walk.capacity);
	walk.frames = recorder->frames.items + recorder->frames.count;
	struct process_code code = {&recorder->objects, &process->space};
	walk_stack(&(struct code_map){&code, locate, confirm_call}, snapshot, &walk);
	recorder->frames.count += walk.depth;
	recorder->guessed_samples += walk.guessed;
	if (!walk.depth)
		push_frame(recorder, objects_unknown(&recorder->objects), 0);
	return walk.end;
}

static stack_id stack_of(struct recorder *recorder, struct live_thread *thread,
			 const struct snapshot *snapshot)
{
	if (snapshot->user_state == USER_STATE_AS_BEFORE && thread->recent.count)
		return vector_last(&thread->recent)->stack;
	recorder->frames.count = 0;
	for (size_t i = 0; i < snapshot->kernel_depth; i++)
		push_frame(recorder, objects_kernel(&recorder->objects),
			   address_of_call(snapshot->kernel_pcs[i], i > 0));

	enum walk_end end = WALK_AT_ROOT;
	if (snapshot->kernel_cut)
		end = WALK_KERNEL_LIMIT;
	else if (has_user_stack(thread->process, snapshot))
		end = push_user_frames(recorder, thread->process, snapshot);
	if (end != WALK_AT_ROOT)
		push_frame(recorder, objects_truncation(&recorder->objects, end), 0);

	return stacks_intern(&recorder->stacks, &recorder->objects, &thread->recent,
			     recorder->frames.items, recorder->frames.count);
}

static void record_snapshot(void *context, const struct snapshot *snapshot)
{
	struct recorder *recorder = context;
	struct live_thread *thread = tasks_thread_of_event(&recorder->tasks, snapshot->pid,
							   snapshot->tid, snapshot->time);
	struct event event = {
		.series = CPU_TIME_SERIES,
		.time = snapshot->time,
		.value = snapshot->weight,
		.thread = thread->record.id,
		.stack = stack_of(recorder, thread, snapshot),
		.cpu = snapshot->cpu,
	};
	capture_write(recorder->writer, &(struct record){RECORD_EVENT, .event = event});
}

static void record_task(void *context, const struct task_news *news)
{
	struct recorder *recorder = context;
	tasks_apply(&recorder->tasks, news);
}

static void record_mapping(void *context, const struct mapping_news *news)
{
	struct recorder *recorder = context;
	tasks_add_mapping(&recorder->tasks, news, objects_of_mapping(&recorder->objects, news));
}

void recorder_init(struct recorder *recorder, struct capture_writer *writer)
{
	*recorder = (struct recorder){
		.writer = writer, .tasks.writer = writer, .stacks.writer = writer};
	struct series series = {CPU_TIME_SERIES, EVENT_SAMPLE, METRIC_CPU_TIME, "CPU time",
				UNIT_NANOSECONDS};
	capture_write(writer, &(struct record){RECORD_SERIES, .series = series});
}

void recorder_add_marker(struct recorder *recorder, const char *name, uint64_t time)
{
	struct series series = {MARK_SERIES, EVENT_MARKER, SERIES_MARKS, "Marks", "marks"};
	if (!recorder->markers)
		capture_write(recorder->writer, &(struct record){RECORD_SERIES, .series = series});
	struct subject subject = {++recorder->markers, "mark", name};
	capture_write(recorder->writer, &(struct record){RECORD_SUBJECT, .subject = subject});
	struct event event = {.time = time, .series = MARK_SERIES, .subject = subject.id};
	capture_write(recorder->writer, &(struct record){RECORD_EVENT, .event = event});
}

void recorder_deinit(struct recorder *recorder)
{
	tasks_deinit(&recorder->tasks);
	stacks_deinit(&recorder->stacks);
	objects_deinit(&recorder->objects);
	vector_free(&recorder->frames);
}

struct engine_sink recorder_sink(struct recorder *recorder)
{
	return (struct engine_sink){recorder, record_snapshot, record_task, record_mapping};
}
