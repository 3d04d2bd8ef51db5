#include "runtimes/jvm/threads.h"

#include "base/text.h"
#include "runtimes/jvm/cpu.h"

enum {
	FORM_PLAIN,
	FORM_TAGGED,
	FORM_ROOT,
	FORM_FIELD
};

enum {
	WORD = 8,
	HANDLE_TAG_BITS = 3,
	LARGEST_STACK = 1 << 30,
	FIRST_VERSION_WITH_HANDLES = 16,
};

static uint8_t add_step(struct recipe *recipe, uint8_t from, uint8_t form, uint64_t offset,
			uint8_t size)
{
	recipe->steps[recipe->count] = (struct read_step){(int32_t)offset, from, form, size};
	return recipe->count++;
}

static uint8_t add_field(struct recipe *recipe, uint8_t from, struct vm_field field)
{
	return add_step(recipe, from, FORM_PLAIN, field.at, field.size);
}

static uint8_t add_root(struct threads *threads, uint8_t from, struct vm_field field)
{
	uint8_t value = add_field(&threads->recipe, from, field);
	return threads->classes->heap->vm->layout.java_version < FIRST_VERSION_WITH_HANDLES
		       ? value
		       : add_step(&threads->recipe, value, FORM_TAGGED, 0, WORD);
}

static struct monitor_values add_monitor(struct threads *threads, struct vm_field field)
{
	const struct heap *heap = threads->classes->heap;
	const struct layout *layout = &heap->vm->layout;
	struct recipe *recipe = &threads->recipe;
	struct monitor_values values = {add_field(recipe, 0, field)};
	values.owner = add_field(recipe, values.monitor, layout->monitor_owner);
	uint8_t object = values.locked.object =
		add_root(threads, values.monitor, layout->monitor_object);
	values.locked.header =
		add_step(recipe, object, FORM_ROOT, heap->class_at, heap->class_size);
	values.locked.mirrored =
		add_step(recipe, object, FORM_ROOT,
			 static_field(heap->vm->memory, layout->mirrored_class), WORD);
	return values;
}

/* A thread has no object while it is being attached. */
static void make_recipe(struct threads *threads, uint64_t thread)
{
	struct heap *heap = threads->classes->heap;
	const struct layout *layout = &heap->vm->layout;
	uint64_t class = heap_class_of(
		heap, heap_root(heap, field_at(heap->vm->memory, thread, layout->thread_object),
				FIRST_VERSION_WITH_HANDLES));
	uint32_t blocker_at = heap_field_offset(heap, class, "parkBlocker");
	uint32_t address_at = heap_field_offset(heap, class, "eetop");
	if (!blocker_at || !address_at)
		return;
	struct recipe *recipe = &threads->recipe;
	*recipe = (struct recipe){.count = 1,
				  .forms = {[FORM_TAGGED] = {.tag_bits = HANDLE_TAG_BITS},
					    [FORM_ROOT] = heap->root_form,
					    [FORM_FIELD] = heap->field_form}};
	threads->entering = add_monitor(threads, layout->thread_entering);
	threads->awaiting = add_monitor(threads, layout->thread_awaiting);
	uint8_t blocker = threads->blocker.object =
		add_step(recipe, add_root(threads, 0, layout->thread_object), FORM_ROOT, blocker_at,
			 heap->reference_size);
	threads->blocker.header =
		add_step(recipe, blocker, FORM_FIELD, heap->class_at, heap->class_size);
	/* The owner is the one field of the class that all locks extend. */
	uint64_t first_field = heap->header_size + -heap->header_size % heap->reference_size;
	uint8_t owner = add_step(recipe, blocker, FORM_FIELD, first_field, heap->reference_size);
	threads->blocker_owner = add_step(recipe, owner, FORM_FIELD, address_at, WORD);
}

static struct java_thread *meet(struct threads *threads, uint32_t tid, uint64_t address,
				uint64_t sp)
{
	struct vm *vm = threads->classes->heap->vm;
	const struct runtime_host *host = &vm->runtime->host;
	uint64_t end = field_at(vm->memory, address, vm->layout.thread_stack_end);
	uint64_t size = field_at(vm->memory, address, vm->layout.thread_stack_size);
	/* Native code that calls a stub may have anything in that register. */
	if (end - sp > size || size > LARGEST_STACK || (end | size) % STACK_PAGE_SIZE)
		return NULL;
	if (!threads->recipe.count)
		make_recipe(threads, address);
	if (!threads->recipe.count)
		return NULL;
	struct java_thread *thread = must_calloc(1, sizeof(*thread));
	*thread = (struct java_thread){tid, address, end - size, end};
	threads_forget(threads, tid);
	map_put_pointer(&threads->by_tid, tid, thread);
	struct recipe recipe = threads->recipe;
	recipe.seed = address;
	host->set_recipe(host->context, tid, &recipe);
	return thread;
}

void threads_notice(struct threads *threads, uint32_t tid, const struct frame_state *state)
{
	struct java_thread *thread = map_get_pointer(&threads->by_tid, tid);
	uint64_t sp = state->registers.value[REG_SP],
		 address = state->registers.value[JVM_CPU->thread];
	if (register_is_known(&state->registers, JVM_CPU->thread) &&
	    (!thread || thread->address != address))
		thread = meet(threads, tid, address, sp) ?: thread;
	if (thread)
		thread->last_java_sp = sp;
}

void threads_forget(struct threads *threads, uint32_t tid)
{
	free(map_get_pointer(&threads->by_tid, tid));
	map_remove(&threads->by_tid, tid);
}

void threads_deinit(struct threads *threads)
{
	map_each(thread, &threads->by_tid)
		free(thread->pointer);
	map_deinit(&threads->by_tid);
	interner_deinit(&threads->type_names);
}

enum thread_role thread_role_of(const char *name)
{
	/* The kernel keeps 15 bytes of a name. */
	static const struct {
		enum thread_role role;
		const char *start;
	} roles[] = {
		{THREAD_OF_GC, "GC Thread#"},
		{THREAD_OF_GC, "GC task thread"},
		{THREAD_OF_GC, "G1 "},
		{THREAD_OF_GC, "Gang worker#"},
		{THREAD_OF_GC, "Concurrent Mark"},
		{THREAD_OF_GC, "CMS "},
		{THREAD_OF_GC, "ParGC Thread"},
		{THREAD_OF_GC, "ZWorker"},
		{THREAD_OF_GC, "ZDriver"},
		{THREAD_OF_GC, "ZDirector"},
		{THREAD_OF_GC, "ZStat"},
		{THREAD_OF_GC, "ZUncommitter"},
		{THREAD_OF_GC, "ZUnmapper"},
		{THREAD_OF_GC, "XWorker"},
		{THREAD_OF_GC, "XDriver"},
		{THREAD_OF_GC, "XDirector"},
		{THREAD_OF_GC, "XStat"},
		{THREAD_OF_GC, "XUncommitter"},
		{THREAD_OF_GC, "XUnmapper"},
		{THREAD_OF_GC, "RuntimeWorker#"},
		{THREAD_OF_GC, "Shenandoah "},
		{THREAD_OF_GC, "StringDedup"},
		{THREAD_OF_COMPILER, "C1 CompilerThre"},
		{THREAD_OF_COMPILER, "C2 CompilerThre"},
		{THREAD_OF_COMPILER, "JVMCI"},
		{THREAD_OF_COMPILER, "Sweeper thread"},
		{THREAD_OF_RUNTIME, "VM Periodic Tas"},
		{THREAD_OF_RUNTIME, "Service Thread"},
		{THREAD_OF_RUNTIME, "Monitor Deflati"},
		{THREAD_OF_RUNTIME, "Signal Dispatch"},
		{THREAD_OF_RUNTIME, "Notification Th"},
		{THREAD_OF_RUNTIME, "Attach Listener"},
		{THREAD_OF_RUNTIME_OR_GC, "VM Thread"},
	};
	array_each(known, roles)
		if (text_starts_with(name, known->start))
			return known->role;
	return THREAD_OF_APPLICATION;
}
