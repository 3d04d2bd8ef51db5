#include "runtimes/jvm/jvm.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "runtimes/jvm/cpu.h"
#include "runtimes/jvm/locks.h"
#include "runtimes/jvm/pauses.h"
#include "runtimes/jvm/walk.h"

#define SUPPORTED "attune reads 64-bit HotSpot, as in OpenJDK 8 to 25"

enum {
	/* A redefined method is freed without a trace in the counters. */
	CLASS_CHECK_PERIOD_MS = 5000,
	BLIND_CLASS_CHECK_PERIOD_MS = 50,
	/* A JVM that is starting cannot be told from one that will never make sense. */
	USUAL_START_MS = 300,
	LONGEST_START_MS = 10000,
	/* So that a collector that was held up does not go by what it knew before. */
	LONGEST_BATCH_MS = 10,
	CALM_AFTER_MS = 10000,
};

enum stage {
	STAGE_NEW,
	STAGE_LOADING, /* the library is being relocated */
	STAGE_LOADED,
	STAGE_STARTING,
	STAGE_RUNNING,
	STAGE_UNKNOWN,
};

struct jvm {
	struct runtime base;
	enum stage stage;
	struct vm vm;
	struct remote metadata;
	struct flags flags;
	struct counters counters;
	struct pauses pauses;
	struct heap heap;
	struct classes classes;
	struct methods methods;
	struct blobs blobs;
	struct stubs stubs;
	struct compilations compilations;
	struct interpreter interpreter;
	struct threads threads;
	uint64_t unloaded_classes;
	uint64_t puzzled_since;
	uint64_t updated_at, start_followed_until;
	bool has_set_flag;
};

static bool jvm_recognises(const char *path, int fd)
{
	(void)fd;
	return text_equal(path_base_name(path), "libjvm.so");
}

static void complain(struct jvm *jvm, const char *reason)
{
	jvm->base.problem =
		jvm->base.problem
			?: arena_format(&jvm->vm.arena, "has only native stacks, as %s; " SUPPORTED,
					reason);
}

static enum stage give_up(struct jvm *jvm, const char *reason)
{
	complain(jvm, reason);
	jvm->base.memory.has_ended = true; /* as there is nothing to read */
	return STAGE_UNKNOWN;
}

static enum stage try_later(struct jvm *jvm, const char *reason)
{
	jvm->puzzled_since = jvm->puzzled_since ?: jvm->vm.now;
	uint64_t waited = (jvm->vm.now - jvm->puzzled_since) / NS_PER_MS;
	if (waited > USUAL_START_MS)
		complain(jvm, reason);
	return waited > LONGEST_START_MS ? give_up(jvm, reason) : jvm->stage;
}

static enum stage go_on_to(struct jvm *jvm, enum stage stage)
{
	jvm->puzzled_since = 0;
	jvm->base.problem = NULL;
	return stage;
}

static enum stage find_tables(struct jvm *jvm)
{
	struct vm *vm = &jvm->vm;
	*vm = (struct vm){&jvm->base, &jvm->base.memory, &jvm->metadata};
	remote_open_cached(vm->metadata, vm->memory);
	vm->symbols.bias = jvm->base.bias;
	exports_add(&vm->symbols.exports, jvm->base.library, SHT_DYNSYM, "gHotSpotVM");
	if (jvm->base.library->machine != JVM_CPU->elf_machine ||
	    !vm_symbol(&vm->symbols, "gHotSpotVMStructs"))
		return give_up(jvm, "its JVM is of another kind");
	exports_add(&vm->symbols.exports, jvm->base.library, SHT_SYMTAB, SYMBOL_OF_STUBS,
		    SYMBOL_OF_CLOCK_ORIGIN);
	return STAGE_LOADING;
}

/* The JIT compilers then describe all instructions, and not only safepoints.  */
static void ask_for_precise_lines(struct jvm *jvm)
{
	struct flag flag = jvm->flags.DebugNonSafepoints;
	if (jvm->base.may_write && !flag.is_on && flag.is_default)
		jvm->has_set_flag = remote_write_byte(&jvm->base.memory, flag.address, true);
	counters_refresh(&jvm->counters);
	jvm->compilations.all_have_precise_lines =
		flag.is_on || (jvm->has_set_flag && jvm->counters.names.keys.count &&
			       !counter_value(&jvm->counters, "sun.ci.totalCompiles"));
}

/* Returns what is missing, or NULL. */
static const char *read_layout(struct vm *vm)
{
	AUTO(vm_structs) struct vm_structs structs = {0};
	remote_forget(vm->metadata);
	vm_structs_read(&structs, vm->metadata, &vm->symbols);
	return layout_init(&vm->layout, &structs, vm->memory);
}

static enum stage find_first_stub(struct jvm *jvm)
{
	read_layout(&jvm->vm);
	return jvm->vm.layout.call_stub_return.at > jvm->base.bias
		       ? go_on_to(jvm, STAGE_LOADED)
		       : try_later(jvm, "the tables of its JVM cannot be read");
}

/* Once the JVM has made its first stub, its tables are whole and its options are read. */
static enum stage learn_layout(struct jvm *jvm)
{
	struct vm *vm = &jvm->vm;
	vm->call_stub_return = static_field(vm->memory, vm->layout.call_stub_return);
	const char *missing = vm->call_stub_return ? read_layout(vm) : NULL;
	if (!vm->call_stub_return || vm->memory->has_ended)
		return STAGE_LOADED;
	if (missing)
		return give_up(jvm, arena_format(&vm->arena, "its JVM lacks %.*s",
						 (int)strcspn(missing, " "), missing));
	jvm->base.version = arena_format(&vm->arena, "%u", vm->layout.java_version);
	jvm->counters.vm = vm;
	flags_read(&jvm->flags, vm);
	ask_for_precise_lines(jvm);
	return STAGE_STARTING;
}

static enum stage begin(struct jvm *jvm)
{
	struct vm *vm = &jvm->vm;
	if (!interpreter_refresh(&jvm->interpreter, vm))
		return try_later(jvm, "the interpreter of its JVM is of another kind");

	heap_init(&jvm->heap, vm, &jvm->flags);
	blobs_init(&jvm->blobs, vm);
	jvm->interpreter.methods = &jvm->methods;
	jvm->pauses.counters = &jvm->counters;
	jvm->classes.heap = &jvm->heap;
	jvm->methods.classes = jvm->threads.classes = &jvm->classes;
	jvm->stubs.vm = vm;
	vm->stirred_at = vm->now;
	jvm->compilations =
		(struct compilations){&jvm->blobs, &jvm->methods, &jvm->stubs,
				      jvm->flags.UseJVMCICompiler.is_on ? "Graal" : "C2",
				      jvm->compilations.all_have_precise_lines};
	enum stage stage = go_on_to(jvm, STAGE_RUNNING);
	if (!jvm->counters.names.keys.count && !vm->memory->has_ended)
		jvm->base.problem = "has no GC pauses, as its JVM keeps no counters; leave out "
				    "-XX:-UsePerfData";
	return stage;
}

static void notice_unloading(struct jvm *jvm)
{
	struct vm *vm = &jvm->vm;
	uint64_t counter = counter_address(&jvm->counters, "java.cls.unloadedClasses");
	uint64_t unloaded = remote_word(vm->memory, counter);
	/* Not the time of this update: the collector may have been held up since it began. */
	uint64_t now = clock_now();
	uint64_t period =
		(counter ? CLASS_CHECK_PERIOD_MS : BLIND_CLASS_CHECK_PERIOD_MS) * NS_PER_MS;
	if (vm->memory->has_ended)
		return;
	if (!counter || unloaded > jvm->unloaded_classes)
		vm->unloading_noticed_at = counter ? now : now - period;
	if (unloaded <= jvm->unloaded_classes && now < vm->classes_stable_since + period)
		return;
	jvm->unloaded_classes = unloaded;
	vm->classes_stable_since = now;
	heap_forget_fields(&jvm->heap);
}

/* The interpreter is whole before any method runs, and hardly a counter is added after that. */
static void follow_start(struct jvm *jvm)
{
	if (jvm->vm.now < jvm->start_followed_until)
		return;
	interpreter_refresh(&jvm->interpreter, &jvm->vm);
	counters_refresh(&jvm->counters);
	jvm->blobs.compile_counter = counter_address(&jvm->counters, "sun.ci.totalCompiles");
	if (jvm->methods.by_address.count)
		jvm->start_followed_until = jvm->vm.now + NS_PER_SECOND;
}

static void jvm_update(struct runtime *runtime, uint64_t now)
{
	struct jvm *jvm = (struct jvm *)runtime;
	if (jvm->stage == STAGE_NEW)
		jvm->stage = find_tables(jvm);
	jvm->vm.now = jvm->updated_at = now;
	remote_forget(&jvm->metadata);
	if (jvm->stage == STAGE_LOADING)
		jvm->stage = find_first_stub(jvm);
	if (jvm->stage == STAGE_LOADED)
		jvm->stage = learn_layout(jvm);
	if (jvm->stage == STAGE_STARTING)
		jvm->stage = begin(jvm);
	if (jvm->stage != STAGE_RUNNING)
		return;
	follow_start(jvm);
	notice_unloading(jvm);
	pauses_report(&jvm->pauses);
	uint64_t stirred_at = MAX(jvm->vm.stirred_at, jvm->vm.unloading_noticed_at);
	runtime->is_calm = now > stirred_at + CALM_AFTER_MS * NS_PER_MS;
}

static bool jvm_walk_frames(struct runtime *runtime, const struct code_map *code,
			    const struct snapshot *snapshot, struct frame_state *state,
			    bool is_exact, struct walk *walk)
{
	(void)code; /* its own code lies in one range */
	struct jvm *jvm = (struct jvm *)runtime;
	uint64_t now = clock_now();
	if (now > jvm->updated_at + LONGEST_BATCH_MS * NS_PER_MS)
		jvm_update(runtime, now);
	/* Only the innermost of its runs of Java frames tells where the thread is. */
	if (runtime->records_waits && snapshot->time != jvm->vm.sample_time)
		threads_notice(&jvm->threads, snapshot->tid, state);
	jvm->vm.sample_time = snapshot->time;
	/* A blocked thread is looked at between batches. */
	if (snapshot->time > jvm->vm.now) {
		jvm->vm.now = snapshot->time;
		remote_forget(&jvm->metadata);
	}
	return jvm_walk(&jvm->compilations, &jvm->interpreter, state, is_exact, walk);
}

static bool jvm_name_wait(struct runtime *runtime, uint32_t tid, const struct futex_wait *futex,
			  struct managed_wait *wait)
{
	return locks_name_wait(&((struct jvm *)runtime)->threads, tid,
			       futex ? futex->readings : NULL, wait);
}

static void jvm_forget_thread(struct runtime *runtime, uint32_t tid)
{
	threads_forget(&((struct jvm *)runtime)->threads, tid);
}

static void jvm_close(struct runtime *runtime)
{
	struct jvm *jvm = (struct jvm *)runtime;
	/* Unless the library has been unloaded, and something else has its addresses. */
	if (jvm->has_set_flag && static_field(&runtime->memory, jvm->vm.layout.call_stub_return) ==
					 jvm->vm.call_stub_return)
		remote_write_byte(&runtime->memory, jvm->flags.DebugNonSafepoints.address, false);
	threads_deinit(&jvm->threads);
	interpreter_deinit(&jvm->interpreter);
	stubs_deinit(&jvm->stubs);
	blobs_deinit(&jvm->blobs);
	methods_deinit(&jvm->methods);
	classes_deinit(&jvm->classes);
	heap_deinit(&jvm->heap);
	pauses_deinit(&jvm->pauses);
	counters_deinit(&jvm->counters);
	if (jvm->stage != STAGE_NEW)
		remote_close(&jvm->metadata);
	map_deinit(&jvm->vm.native_calls);
	symbol_table_deinit(&jvm->vm.symbols.exports);
	arena_deinit(&jvm->vm.arena);
}

const struct runtime_ops jvm_ops = {
	.name = "Java",
	.size = sizeof(struct jvm),
	.recognises = jvm_recognises,
	.role_of = thread_role_of,
	.update = jvm_update,
	.walk = jvm_walk_frames,
	.name_wait = jvm_name_wait,
	.forget_thread = jvm_forget_thread,
	.close = jvm_close,
};
