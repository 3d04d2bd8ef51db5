/* Invented news of processes and mappings, and who a sample is then put down to. */
#include "support/unit.h"

#include "base/text.h"
#include "support/recording.h"

enum {
	PARENT = 10,
	CHILD = 20,
	BASE = 0x10000000,
	CODE = BASE + 0x1010,
};

#define FIRST_FILE "stepped-gcc"
#define SECOND_FILE "shapes-gcc"

static void execute(struct recording *recording, uint32_t pid, const char *file)
{
	recording_task(recording, (struct task_news){TASK_EXECUTED, 1, pid, pid, .name = file});
	recording_map(recording, pid, BASE, file);
}

static void start(struct recording *recording, uint32_t pid, uint32_t tid)
{
	recording_task(recording, (struct task_news){TASK_STARTED, 2, pid, tid, PARENT, PARENT});
}

#define RUNNING_PARENT(name)                   \
	AUTO(recording) struct recording name; \
	recording_init(&(name));               \
	execute(&(name), PARENT, FIRST_FILE)

static struct snapshot snapshot_at(uint32_t pid, uint32_t tid, uint64_t pc)
{
	return (struct snapshot){.pid = pid,
				 .tid = tid,
				 .user_state = USER_STATE_64_BIT,
				 .registers = {{[REG_PC] = pc}, ALL_REGISTERS}};
}

/* The name of the file that a sample falls in. */
static const char *sample(struct recording *recording, uint32_t pid, uint32_t tid)
{
	struct snapshot snapshot = snapshot_at(pid, tid, CODE);
	recording_snapshot(recording, &snapshot);
	const struct code_object *object = recording_object(recording, recording->path.items[0]);
	return object->function ?: path_base_name(object->path);
}

static const struct thread *sampled_thread(const struct recording *recording)
{
	return &recording->threads.items[recording->event.thread - 1];
}

TEST(child_has_its_parents_code_until_it_executes)
{
	RUNNING_PARENT(recording);
	start(&recording, CHILD, CHILD);
	assert_string_equal(sample(&recording, CHILD, CHILD), FIRST_FILE);
	execute(&recording, CHILD, SECOND_FILE);
	assert_string_equal(sample(&recording, CHILD, CHILD), SECOND_FILE);
	assert_string_equal(sample(&recording, PARENT, PARENT), FIRST_FILE);
	assert_int_equal(recording.processes.count, 3);
	assert_string_equal(recording.processes.items[1].name, SECOND_FILE);
	assert_int_equal(recording.processes.items[1].parent_pid, PARENT);
}

TEST(workers_outlive_the_main_thread)
{
	RUNNING_PARENT(recording);
	start(&recording, PARENT, PARENT + 1);
	recording_task(&recording, (struct task_news){TASK_ENDED, 3, PARENT, PARENT});
	assert_string_equal(sample(&recording, PARENT, PARENT + 1), FIRST_FILE);
	recording_task(&recording,
		       (struct task_news){TASK_RENAMED, 4, PARENT, PARENT + 1, .name = "w"});
	recording_task(&recording, (struct task_news){TASK_ENDED, 5, PARENT, PARENT + 1});
	assert_string_equal(sampled_thread(&recording)->name, "w");
	assert_int_equal(sampled_thread(&recording)->start_time, 2);
	assert_int_equal(sampled_thread(&recording)->end_time, 5);
	assert_int_equal(tasks_count_live_processes(&recording.recorder.tasks, 0), 0);
}

TEST(thread_that_runs_on_after_its_end_is_known_for_a_while)
{
	RUNNING_PARENT(recording);
	for (uint32_t pid = CHILD; pid <= CHILD + LINGERING_THREADS; pid++) {
		start(&recording, pid, pid);
		recording_task(&recording, (struct task_news){TASK_ENDED, 3, pid, pid});
	}
	assert_string_equal(sample(&recording, CHILD + 1, CHILD + 1), FIRST_FILE);
	assert_string_equal(sample(&recording, CHILD, CHILD), "[unknown]");
}

TEST(reused_pid_is_a_new_process_though_the_exit_was_lost)
{
	RUNNING_PARENT(recording);
	start(&recording, CHILD, CHILD);
	execute(&recording, CHILD, SECOND_FILE);
	sample(&recording, CHILD, CHILD);
	start(&recording, CHILD, CHILD);
	assert_string_equal(sample(&recording, CHILD, CHILD), FIRST_FILE);
	assert_int_equal(sampled_thread(&recording)->process, 2);
}

TEST(sample_of_a_stranger_is_kept)
{
	RUNNING_PARENT(recording);
	assert_string_equal(sample(&recording, CHILD, CHILD), "[unknown]");
	assert_string_equal(recording.truncation, "[truncated: no unwind table]");
}

TEST(library_gives_way_to_the_next_at_its_address)
{
	RUNNING_PARENT(recording);
	sample(&recording, PARENT, PARENT);
	recording_map(&recording, PARENT, BASE, SECOND_FILE);
	assert_string_equal(sample(&recording, PARENT, PARENT), SECOND_FILE);
	recording_map(&recording, PARENT, BASE, FIRST_FILE);
	assert_string_equal(sample(&recording, PARENT, PARENT), FIRST_FILE);
	assert_int_equal(recording.objects.count, 3); /* with the mark of truncation */
}

TEST(another_file_at_the_path_is_not_used)
{
	RUNNING_PARENT(recording);
	struct mapping_news news = {PARENT,
				    {BASE},
				    1 << 20,
				    0,
				    SYSTEM_LIBRARY("libc.so.6"),
				    BYTES_LITERAL("another build id")};
	recording.sink.mapping(recording.sink.context, &news);
	assert_string_equal(sample(&recording, PARENT, PARENT), "libc.so.6");
	const struct code_object *object = recording_object(&recording, recording.path.items[0]);
	assert_int_equal(object->kind, OBJECT_UNREADABLE);
	assert_non_null(strstr(object->problem, "replaced"));
}

TEST(registers_from_before_an_exec_are_ignored)
{
	RUNNING_PARENT(recording);
	struct snapshot snapshot = snapshot_at(PARENT, PARENT, CODE);
	snapshot.kernel_pcs = (const uint64_t[]){0x900, 0x800};
	snapshot.kernel_depth = 2;
	recording_snapshot(&recording, &snapshot);
	assert_int_equal(recording.path.count, 2);
	assert_int_equal(recording.path.items[0].address.v, 0x900);
	assert_int_equal(recording.path.items[1].address.v, 0x7ff);
	assert_string_equal(recording.truncation, "");

	snapshot.kernel_cut = true;
	recording_snapshot(&recording, &snapshot);
	assert_string_equal(recording.truncation, "[truncated: kernel stack too deep]");
}

RUN_TESTS(cmocka_unit_test(child_has_its_parents_code_until_it_executes),
	  cmocka_unit_test(workers_outlive_the_main_thread),
	  cmocka_unit_test(thread_that_runs_on_after_its_end_is_known_for_a_while),
	  cmocka_unit_test(reused_pid_is_a_new_process_though_the_exit_was_lost),
	  cmocka_unit_test(sample_of_a_stranger_is_kept),
	  cmocka_unit_test(library_gives_way_to_the_next_at_its_address),
	  cmocka_unit_test(another_file_at_the_path_is_not_used),
	  cmocka_unit_test(registers_from_before_an_exec_are_ignored))
