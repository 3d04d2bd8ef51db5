/* The processes and threads that live or have just ended, kept up to date from an engine's news. */
#pragma once

#include "base/map.h"
#include "capture/writer.h"
#include "collector/address_space.h"
#include "collector/life.h"
#include "collector/stacks.h"
#include "engines/engine.h"
#include "runtimes/runtime.h"

enum {
	TASK_NAME_SIZE = 256,
	KERNEL_NAME_LENGTH = 15, /* to which it cuts a task's name */
	LINGERING_THREADS = 1024
};

struct live_process {
	struct process record; /* its id is 0 until the host has been told of it */
	char name[TASK_NAME_SIZE];
	struct address_space space;
	struct address_space data; /* only if an event has addresses */
	uint64_t next_survey;	   /* of that */
	VECTOR(struct live_thread *) threads;
	bool is_in_exec; /* its user registers may still be those of the image before */
	bool was_found;	 /* it was there before the collection */
	size_t futexes;	 /* how many are told apart */

	/* If it has a managed runtime. The first is borrowed, and NULL again after its last sample.
	 */
	struct runtime *runtime;
	struct runtime *listed_code; /* through Intel's JIT API; it is read beside any other */
	enum thread_role (*role_of)(const char *thread_name);
	struct arena texts;
};

/* What its stacks have shown of a thread in a process with a runtime. */
enum thread_work {
	WORK_UNKNOWN,
	WORK_OF_RUNTIME, /* the runtime has started it, and it has run no method */
	WORK_OF_PROGRAM,
};

struct live_thread {
	struct thread record;
	char name[TASK_NAME_SIZE];
	struct live_process *process;
	stack_id last_stack;
	enum thread_work work;
	struct life life;
};

/* Hears of a thread before it is forgotten. */
struct thread_watcher {
	void *context;
	void (*ending)(void *context, struct live_thread *thread, uint64_t time);
};

struct tasks {
	struct capture_writer *writer;
	struct map process_by_pid, thread_by_tid;
	struct thread_watcher watcher; /* may be zeroed */
	process_id processes_announced;
	thread_id threads_announced;
	/* A thread runs on after the news of its end, so the latest that ended are still known. */
	uint32_t lingering[LINGERING_THREADS];
	size_t threads_ended;
};

void tasks_deinit(struct tasks *tasks);
void tasks_apply(struct tasks *tasks, const struct task_news *news);
void tasks_add_mapping(struct tasks *tasks, const struct mapping_news *news,
		       struct mapped_object *object);
/* The thread of an event. The host hears of a thread, and of its process, at its first event. */
struct live_thread *tasks_thread_of_event(struct tasks *tasks, uint32_t pid, uint32_t tid,
					  uint64_t time);
void tasks_send_process(struct tasks *tasks, const struct live_process *process);
void tasks_send_thread(struct tasks *tasks, const struct live_thread *thread);

enum {
	MAPPED_BY_ENDED = 1, /* whose last samples may still come */
	MAPPED_BY_LIVING
};

/* Puts one of those under the local id of each object that is mapped. */
void tasks_list_mapped_objects(const struct tasks *tasks, struct map *mapped);
size_t tasks_count_live_processes(const struct tasks *tasks, uint32_t other_than);

static inline struct live_process *tasks_find_process(const struct tasks *tasks, uint32_t pid)
{
	return map_get_pointer(&tasks->process_by_pid, pid);
}

static inline struct live_thread *tasks_find_thread(const struct tasks *tasks, uint32_t tid)
{
	return map_get_pointer(&tasks->thread_by_tid, tid);
}

/* The loop must start and end no thread. */
#define tasks_each_thread(thread, tasks)                                                \
	for (size_t thread##_slot = 0; thread##_slot < (tasks)->thread_by_tid.capacity; \
	     thread##_slot++)                                                           \
		for (struct live_thread *thread =                                       \
			     (tasks)->thread_by_tid.slots[thread##_slot].pointer;       \
		     thread; thread = NULL)
