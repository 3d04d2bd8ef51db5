/*
 * The readers of Java, V8 and Python over a made-up memory: that of a real process, which is
 * started by the script that is given and then stopped, with the input's changes. A change is 8
 * bytes: the number of a read, a place in what it gets, and what to do there. The process differs
 * from run to run, so an input does not find its fault again; the sanitizer's report has to do.
 */
#include "harness.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "collector/recorder.h"
#include "engines/memory.h"
#include "engines/platform/platform.h"
#include "engines/procfs.h"

enum {
	WARMING_SECONDS = 8,
	INSTANTS = 12,
	MOST_STACK = 16 << 10,
};

struct change {
	uint16_t read, place;
	uint8_t kind, bytes[3];
};

static pid_t process;
static VECTOR(struct stopped_thread) threads;
static struct arena stacks;
static struct bytes changes;
static size_t reads, usual_reads;

static void apply(const struct change *change, uint8_t *bytes, size_t size)
{
	static const uint8_t extremes[] = {0, 0xff, 0x80, 0x7f};
	size_t at = change->place % size, left = size - at;
	size_t word = at / 8 * 8, other = change->bytes[0] * (size_t)8 % size;
	switch (change->kind % 4) {
	case 0:
		memcpy(bytes + at, change->bytes, MIN(left, (size_t)change->kind / 4 % 3 + 1));
		break;
	case 1:
		memset(bytes + at, extremes[change->bytes[0] % 4],
		       MIN(left, (size_t)1 << change->bytes[1] % 4));
		break;
	case 2: /* a pointer that is good, but to something else */
		memmove(bytes + word, bytes + other, MIN(size - MAX(word, other), (size_t)8));
		break;
	default: /* all over, as most of a large read is not looked at */
		for (size_t i = at % 64; i < size; i += 64 + change->bytes[1])
			bytes[i] ^= change->bytes[0];
	}
}

static size_t make_up(void *bytes, size_t size)
{
	struct change change;
	for (size_t at = 0; size && at + sizeof(change) <= changes.size; at += sizeof(change)) {
		memcpy(&change, changes.data + at, sizeof(change));
		if (change.read % usual_reads == reads)
			apply(&change, bytes, size);
	}
	reads++;
	return size;
}

/* The linker sends the readers here. */
size_t __real_remote_read_directly(struct remote *remote, uint64_t address, void *out, size_t size);
size_t __wrap_remote_read_directly(struct remote *remote, uint64_t address, void *out, size_t size);
size_t __real_memory_read(uint32_t tid, uint64_t address, void *out, size_t size);
size_t __wrap_memory_read(uint32_t tid, uint64_t address, void *out, size_t size);

size_t __wrap_remote_read_directly(struct remote *remote, uint64_t address, void *out, size_t size)
{
	return make_up(out, __real_remote_read_directly(remote, address, out, size));
}

size_t __wrap_memory_read(uint32_t tid, uint64_t address, void *out, size_t size)
{
	return make_up(out, __real_memory_read(tid, address, out, size));
}

static void snap_thread(uint32_t tid)
{
	struct stopped_thread thread = {tid};
	if (ptrace(PTRACE_SEIZE, tid, 0, 0) < 0)
		return;
	ptrace(PTRACE_INTERRUPT, tid, 0, 0);
	waitpid((pid_t)tid, NULL, __WALL);
	if (platform_read_stop(tid, &(struct stop_history){0}, &thread)) {
		uint8_t *copy = arena_alloc(&stacks, MOST_STACK, 1);
		uint64_t sp = thread.state.registers.value[REG_SP];
		thread.state.stack = (struct stack_copy){
			{sp}, bytes_of(copy, memory_read(tid, sp, copy, MOST_STACK))};
		vector_push(&threads, thread);
	}
	ptrace(PTRACE_DETACH, tid, 0, 0);
}

static void start_process(void)
{
	process = fork();
	if (!process) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		execl("/bin/sh", "sh", GIVEN("start"), NULL);
		_exit(1);
	}
	sleep(WARMING_SECONDS);
	AUTO_VECTOR id_list tids = {0};
	for (int instant = 1; instant <= INSTANTS; instant++) {
		bool is_last = instant == INSTANTS;
		kill(process, SIGCONT);
		usleep(20000);
		kill(process, SIGSTOP);
		promise(waitpid(process, NULL, WUNTRACED) == process);
		procfs_list_threads(process, &tids);
		/* The first two are those of the application. */
		for (size_t i = 0; i < tids.count && (is_last || i < 2); i++)
			snap_thread(tids.items[i]);
	}
	promise(threads.count);
}

static void record_threads(void)
{
	static const struct engine_ops ops = {"made up", .reads_scripts = true};
	struct engine engine = {&ops};
	AUTO(capture_writer) struct capture_writer writer;
	capture_writer_init(&writer, -1);
	struct recorder recorder;
	recorder_init(&recorder, &writer);
	recorder.managed.engine = &engine;
	recorder_set_paused(&recorder, false, clock_now());
	struct engine_sink sink = recorder_sink(&recorder);
	procfs_report_process(process, &sink);
	promise(recorder.managed.runtimes.count);
	AUTO(script_reader) struct script_reader scripts = {&engine.scripts};
	vector_each(thread, &threads) {
		struct snapshot snapshot = thread->state;
		snapshot.pid = process;
		snapshot.tid = thread->tid;
		snapshot.time = clock_now();
		snapshot.weight = NS_PER_SECOND; /* earns a listing of its code */
		AUTO(buffer) struct buffer stack = {0};
		put_bytes(&stack, snapshot.stack.bytes);
		snapshot.stack.bytes = bytes_of(stack.items, make_up(stack.items, stack.count));
		script_reader_fill(&scripts, thread->thread_pointer, &snapshot);
		sink.snapshot(sink.context, &snapshot);
	}
	recorder_deinit(&recorder);
	script_book_deinit(&engine.scripts);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (!process) {
		elf_library_init();
		start_process();
		reads = 0;
		record_threads();
		usual_reads = reads;
	}
	changes = bytes_of(data, size);
	reads = 0;
	record_threads();
	return 0;
}
