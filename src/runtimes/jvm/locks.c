#include "runtimes/jvm/locks.h"

#include "base/text.h"

#define CONCURRENT "java.util.concurrent."

enum {
	/* Of a monitor that a waiter has inflated, until the owner notices. */
	ANONYMOUS_OWNER = 1,
	MOST_LIGHT_LOCKS = 8,
	/* A call into the JVM may record its stack pointer a few words off. */
	ANCHOR_SLACK = 64,
};

static uint64_t read_number(void *memory, uint64_t address, uint32_t size)
{
	return remote_number(memory, address, size);
}

static bool has_light_lock(struct vm *vm, const struct java_thread *thread, uint64_t object)
{
	const struct layout *layout = &vm->layout;
	uint64_t locks = thread->address + layout->thread_locks.at;
	uint64_t top = thread->address + field_at(vm->memory, locks, layout->locks_top);
	for (uint64_t slot = locks + layout->locks_base.at, i = 0;
	     slot < top && i < MOST_LIGHT_LOCKS; slot += sizeof(uint64_t), i++)
		if (remote_word(vm->memory, slot) == object)
			return true;
	return false;
}

/* An owner is a JavaThread, an address on its stack, or since Java 24 a thread's id. */
static uint32_t tid_of_owner(struct threads *threads, uint64_t owner, uint64_t object)
{
	struct vm *vm = threads->classes->heap->vm;
	bool is_id = owner <= UINT32_MAX;
	for (size_t i = 0; owner && i < threads->by_tid.capacity; i++) {
		const struct java_thread *thread = threads->by_tid.slots[i].pointer;
		if (!thread)
			continue;
		if (owner == ANONYMOUS_OWNER ? has_light_lock(vm, thread, object)
		    : is_id ? field_at(vm->memory, thread->address, vm->layout.thread_owner_id) ==
				      owner
			    : owner == thread->address ||
				      (owner >= thread->stack_start && owner < thread->stack_end))
			return thread->tid;
	}
	return 0;
}

static const struct java_class *class_in(struct threads *threads, const struct readings *readings,
					 struct object_values object)
{
	return classes_find(
		threads->classes,
		heap_class_in_header(threads->classes->heap, readings->values[object.header]));
}

static const char *keep(struct threads *threads, const char *start, size_t length, const char *end)
{
	AUTO_FREE char *name = must_format("%.*s%s", (int)length, start, end);
	return (const char *)interner_key(
		       &threads->type_names,
		       interner_add(&threads->type_names, bytes_of_text(name), NULL))
		.data;
}

static bool name_monitor(struct threads *threads, const struct readings *readings,
			 struct monitor_values values, enum sync_kind kind,
			 struct managed_wait *wait)
{
	const struct java_class *class = class_in(threads, readings, values.locked);
	if (!class)
		return false;
	*wait = (struct managed_wait){kind, class->name, !class->is_system,
				      readings->values[values.monitor]};
	const struct java_class *mirrored =
		text_equal(class->name, "java.lang.Class")
			? classes_find(threads->classes, readings->values[values.locked.mirrored])
			: NULL;
	if (mirrored) {
		wait->type = keep(threads, mirrored->name, strlen(mirrored->name), ".class");
		wait->is_named_by_type = true;
	}
	if (kind == SYNC_MONITOR)
		wait->holder_tid =
			tid_of_owner(threads, readings->values[values.owner],
				     pointer_address(&threads->classes->heap->root_form,
						     readings->values[values.locked.object]));
	else if (class_extends(threads->classes, class, "java.lang.Thread"))
		wait->kind = SYNC_JOIN;
	return true;
}

static bool name_blocker(struct threads *threads, const struct readings *readings,
			 struct managed_wait *wait)
{
	static const struct {
		const char *type;
		enum sync_kind kind;
	} kinds[] = {
		{CONCURRENT "locks.ReentrantLock", SYNC_MUTEX},
		{CONCURRENT "locks.ReentrantReadWriteLock", SYNC_RWLOCK},
		{CONCURRENT "locks.StampedLock", SYNC_RWLOCK},
		{CONCURRENT "Semaphore", SYNC_SEMAPHORE},
		{CONCURRENT "CountDownLatch", SYNC_BARRIER},
		{CONCURRENT "Phaser", SYNC_BARRIER},
	};
	struct classes *classes = threads->classes;
	const struct java_class *class = class_in(threads, readings, threads->blocker);
	if (!class)
		return false;
	*wait = (struct managed_wait){SYNC_PARK, class->name, !class->is_system,
				      pointer_address(&classes->heap->field_form,
						      readings->values[threads->blocker.object])};
	if (text_ends_with(class->name, "Synchronizer$ConditionObject")) {
		wait->kind = SYNC_CONDITION;
		wait->type = CONCURRENT "locks.Condition";
	} else if (class->is_system) {
		/* Threads wait on an inner object of the one that the program made. */
		wait->type = keep(threads, class->name, strcspn(class->name, "$"), "");
	}
	array_each(known, kinds)
		if (text_equal(wait->type, known->type))
			wait->kind = known->kind;
	if (class_extends(classes, class, CONCURRENT "locks.AbstractOwnableSynchronizer"))
		wait->holder_tid =
			tid_of_owner(threads, readings->values[threads->blocker_owner], 0);
	return true;
}

/* Fails unless the thread is still in the JVM, called from where it was. */
static bool read_now(struct threads *threads, const struct java_thread *thread,
		     struct readings *readings)
{
	struct vm *vm = threads->classes->heap->vm;
	struct recipe recipe = threads->recipe;
	recipe.seed = thread->address;
	recipe_follow(&recipe, read_number, vm->memory, readings);
	uint64_t sp = field_at(vm->memory, thread->address + vm->layout.thread_anchor.at,
			       vm->layout.anchor_sp);
	return sp - thread->last_java_sp + ANCHOR_SLACK <= (uint64_t)2 * ANCHOR_SLACK;
}

bool locks_name_wait(struct threads *threads, uint32_t tid, const struct readings *readings,
		     struct managed_wait *wait)
{
	const struct java_thread *thread = map_get_pointer(&threads->by_tid, tid);
	struct readings late;
	if (!thread)
		return false;
	if (!readings || readings->values[0] != thread->address) {
		if (!read_now(threads, thread, &late))
			return false;
		readings = &late;
	}
	struct managed_wait found;
	bool is_named =
		name_monitor(threads, readings, threads->entering, SYNC_MONITOR, &found) ||
		name_monitor(threads, readings, threads->awaiting, SYNC_MONITOR_WAIT, &found) ||
		name_blocker(threads, readings, &found);
	/* One that has just got its monitor may be stopped at a safepoint before it says so. */
	if (!is_named || (found.kind == SYNC_MONITOR && found.holder_tid == tid))
		return false;
	*wait = found;
	return true;
}
