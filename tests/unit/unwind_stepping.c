/*
 * Steps real programs through every instruction, from the dynamic loader's first to the exit, and
 * holds the stack that is recorded at each against the calls that were seen to happen.
 */
#include "support/unit.h"

#include <inttypes.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/text.h"
#include "engines/procfs.h"
#include "support/recording.h"
#include "symbols/disassemble.h"

enum {
	PAGE_OFFSET_MASK = 0xfff,
	LONGEST_INSTRUCTION = 15,
	MISTAKES_SHOWN = 10,
};

struct open_call {
	uint64_t address; /* as a frame has it */
	uint64_t caller_sp;
};

struct stepper {
	pid_t pid;
	int memory;
	struct user_regs_struct now;
	VECTOR(struct open_call) calls;
	struct recording recording;
	size_t steps, truncated, wrong;
};

static struct bytes read_memory(const struct stepper *stepper, uint64_t address, void *out,
				size_t size)
{
	return bytes_of(out, MAX(pread(stepper->memory, out, size, (off_t)address), 0));
}

static bool is_the_true_stack(const struct stepper *stepper)
{
	const struct recording *recording = &stepper->recording;
	size_t depth = stepper->calls.count + 1;
	if (recording->path.count > depth ||
	    (!*recording->truncation && recording->path.count < depth))
		return false;
	/* Loading moves code by whole pages. */
	for (size_t i = 0; i < recording->path.count; i++) {
		uint64_t truth = i ? stepper->calls.items[depth - 1 - i].address : stepper->now.rip;
		if ((recording->path.items[i].address.v ^ truth) & PAGE_OFFSET_MASK)
			return false;
	}
	return true;
}

static void check_stack(struct stepper *stepper)
{
	const struct user_regs_struct *now = &stepper->now;
	struct recording *recording = &stepper->recording;
	uint8_t stack[64 << 10];
	struct snapshot snapshot = {
		.pid = stepper->pid,
		.tid = stepper->pid,
		.user_state = USER_STATE_64_BIT,
		.registers = {{now->rax, now->rdx, now->rcx, now->rbx, now->rsi, now->rdi, now->rbp,
			       now->rsp, now->r8, now->r9, now->r10, now->r11, now->r12, now->r13,
			       now->r14, now->r15, now->rip},
			      ALL_REGISTERS},
		.stack = {{now->rsp}, read_memory(stepper, now->rsp, stack, sizeof(stack))},
	};
	recording_snapshot(recording, &snapshot);
	stepper->steps++;
	stepper->truncated += *recording->truncation != 0;
	if (is_the_true_stack(stepper) || stepper->wrong++ >= MISTAKES_SHOWN)
		return;
	print_error("wrong stack; the true one is %zu deep:", stepper->calls.count + 1);
	vector_each(frame, &recording->path)
		print_error(" %s+0x%" PRIx64,
			    path_base_name(recording_object(recording, *frame)->path ?: "?"),
			    frame->address.v);
	print_error(" %s\n", recording->truncation);
}

/* Returns the signal that stopped the program, or 0 once it has ended. */
static int wait_for_stop(struct stepper *stepper)
{
	int status;
	require(waitpid(stepper->pid, &status, 0) == stepper->pid);
	if (!WIFSTOPPED(status)) {
		assert_int_equal(status, 0);
		return 0;
	}
	require(ptrace(PTRACE_GETREGS, stepper->pid, NULL, &stepper->now) == 0);
	return WSTOPSIG(status);
}

static void enter_handler(struct stepper *stepper, int signal)
{
	vector_push(&stepper->calls, (struct open_call){stepper->now.rip, stepper->now.rsp});
	require(ptrace(PTRACE_SINGLESTEP, stepper->pid, NULL, (long)signal) == 0);
	require(wait_for_stop(stepper) == SIGTRAP);
	uint64_t trampoline = 0;
	read_memory(stepper, stepper->now.rsp, &trampoline, sizeof(trampoline));
	vector_push(&stepper->calls, (struct open_call){trampoline, stepper->now.rsp + 8});
}

static bool step(struct stepper *stepper)
{
	struct user_regs_struct before = stepper->now;
	uint8_t room[LONGEST_INSTRUCTION];
	struct bytes code = read_memory(stepper, before.rip, room, sizeof(room));
	struct instruction instruction = instruction_at(&(struct code_range){.code = code}, 0);
	require(ptrace(PTRACE_SINGLESTEP, stepper->pid, NULL, NULL) == 0);
	int signal = wait_for_stop(stepper);
	if (!signal)
		return false;
	if (signal != SIGTRAP)
		enter_handler(stepper, signal);
	else if (instruction.flow == FLOW_CALL)
		vector_push(&stepper->calls,
			    (struct open_call){before.rip + instruction.size - 1, before.rsp});
	else if (bytes_start_with(code, BYTES_LITERAL("\x0f\x05")))
		procfs_report_mappings(stepper->pid, stepper->pid, &stepper->recording.sink);
	while (stepper->calls.count && stepper->now.rsp >= vector_last(&stepper->calls)->caller_sp)
		stepper->calls.count--;
	return true;
}

/* Of all instructions. The start-up files that every program links have no tables. */
struct allowance {
	double truncated, wrong;
};

static void step_through(const char *program, struct allowance allowed)
{
	/* Two processes that take turns do so several times faster on one CPU. */
	cpu_set_t this_cpu = {0};
	CPU_SET(sched_getcpu(), &this_cpu);
	sched_setaffinity(0, sizeof(this_cpu), &this_cpu);
	struct stepper stepper = {.pid = fork()};
	require(stepper.pid >= 0);
	if (stepper.pid == 0) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execle(program, program, NULL, (char *[]){NULL});
		_exit(127);
	}
	require(wait_for_stop(&stepper) == SIGTRAP);
	require(ptrace(PTRACE_SETOPTIONS, stepper.pid, NULL, (long)PTRACE_O_EXITKILL) == 0);
	AUTO_FREE char *memory_path = must_format("/proc/%d/mem", stepper.pid);
	stepper.memory = open_or_fail(memory_path);
	recording_init(&stepper.recording);
	recording_task(&stepper.recording,
		       (struct task_news){TASK_EXECUTED, .pid = stepper.pid, .tid = stepper.pid,
					  .name = "stepped"});
	procfs_report_mappings(stepper.pid, stepper.pid, &stepper.recording.sink);
	do
		check_stack(&stepper);
	while (step(&stepper));
	recording_deinit(&stepper.recording);
	vector_free(&stepper.calls);
	close(stepper.memory);

	print_message("%s: %zu instructions, %zu truncated, %zu wrong\n", program, stepper.steps,
		      stepper.truncated, stepper.wrong);
	assert_true(stepper.steps > 1000);
	assert_true(stepper.wrong <= allowed.wrong * stepper.steps);
	assert_true(stepper.truncated <= allowed.truncated * stepper.steps);
}

TEST(dynamic_program_of_gcc)
{
	step_through("./stepped-gcc", (struct allowance){.truncated = 0.001});
}

TEST(static_program_of_clang_and_lld)
{
	step_through("./stepped-clang-lld", (struct allowance){.truncated = 0.002});
}

TEST(debug_frame_alone)
{
	step_through("./stepped-debug-frame", (struct allowance){.truncated = 0.01});
}

TEST(frame_pointers_alone)
{
	step_through("./stepped-frame-pointers", (struct allowance){.truncated = 0.02});
}

/* With neither tables nor symbols, nothing tells that a leaf has no frame and hides its caller. */
TEST(stripped_with_frame_pointers)
{
	step_through("./stepped-stripped", (struct allowance){.truncated = 0.01, .wrong = 0.001});
}

TEST(musl_with_no_tables_of_its_own)
{
	step_through("./stepped-musl", (struct allowance){.truncated = 1});
}

RUN_TESTS(cmocka_unit_test(dynamic_program_of_gcc),
	  cmocka_unit_test(static_program_of_clang_and_lld), cmocka_unit_test(debug_frame_alone),
	  cmocka_unit_test(frame_pointers_alone), cmocka_unit_test(stripped_with_frame_pointers),
	  cmocka_unit_test(musl_with_no_tables_of_its_own))
