#include "agent/annotations.h"

/* To take a lock that is free is no wait. */
enum {
	SHORTEST_WAIT = 2000
};

static struct agent_thread *thread_unless_paused(void)
{
	struct agent_thread *thread = thread_current();
	return thread && !link_is_paused() ? thread : NULL;
}

static void enter(struct agent_thread *thread, struct name *task)
{
	thread->tasks.innermost = task;
	thread->task = task ? name_id(thread, task) : 0;
}

void annotate_task_begin(struct name *name, uint64_t time)
{
	struct agent_thread *thread = thread_current();
	if (!thread)
		return;
	struct task_state *tasks = &thread->tasks;
	struct name *task = tasks->unnamed || tasks->depth >= DEEPEST_TASK
				    ? NULL
				    : name_inside(tasks->innermost, name);
	if (!task) {
		tasks->unnamed++;
		link_count_loss(LOSS_OF_ANNOTATIONS);
		return;
	}
	uint32_t depth = tasks->depth++;
	enter(thread, task);
	tasks->is_told[depth] = !link_is_paused() && thread->task &&
				TELL(thread, NEWS_TASK_BEGIN, time ?: agent_clock(),
				     pack_pair(depth, thread->task));
}

void annotate_task_end(uint64_t time)
{
	struct agent_thread *thread = thread_current();
	if (thread && thread->tasks.unnamed) {
		thread->tasks.unnamed--;
	} else if (thread && thread->tasks.depth && thread->tasks.innermost) {
		uint32_t depth = --thread->tasks.depth;
		if (thread->tasks.is_told[depth])
			TELL(thread, NEWS_TASK_END, time ?: agent_clock(), depth);
		enter(thread, thread->tasks.innermost->outer);
	}
}

/* They are the parent's to count, but what the child does is still inside them. */
void tasks_carry_over_fork(struct agent_thread *thread)
{
	memset(thread->tasks.is_told, false, sizeof(thread->tasks.is_told));
	enter(thread, thread->tasks.innermost);
}

void annotate_span_begin(enum span_kind kind, uint64_t key, struct name *name, uint64_t time)
{
	const struct agent_thread *thread = thread_unless_paused();
	if (thread)
		TELL(thread, NEWS_SPAN_BEGIN, time ?: agent_clock(), key,
		     pack_pair(kind, name_id(thread, name)));
}

void annotate_span_end(uint64_t key, uint64_t time)
{
	const struct agent_thread *thread = thread_current();
	if (thread)
		TELL(thread, NEWS_SPAN_END, time ?: agent_clock(), key);
}

void annotate_mark(struct name *name, uint64_t time)
{
	const struct agent_thread *thread = thread_unless_paused();
	if (thread)
		TELL(thread, NEWS_MARK, time ?: agent_clock(), name_id(thread, name));
}

void annotate_counter(struct name *name, enum number_type type, uint64_t bits, uint64_t time)
{
	const struct agent_thread *thread = thread_unless_paused();
	/* A step that is not told now goes with the next, so that the level stays right. */
	uint64_t untold = SHARED_LOAD(name->untold_steps)
				  ? __atomic_exchange_n(&name->untold_steps, 0, __ATOMIC_RELAXED)
				  : 0;
	bits += type == NUMBER_STEP ? untold : 0;
	uint32_t id = thread ? name_id(thread, name) : 0;
	if (!(id && TELL(thread, NEWS_COUNTER, time ?: agent_clock(), pack_pair(type, id), bits)) &&
	    type == NUMBER_STEP)
		SHARED_ADD(name->untold_steps, bits);
}

void annotate_metadata(uint64_t key, struct name *name, enum number_type type, struct bytes value)
{
	const struct agent_thread *thread = thread_unless_paused();
	if (thread)
		TELL_WITH(thread, NEWS_METADATA, bytes_up_to(value, LONGEST_NAME), agent_clock(),
			  key, pack_pair(type, name_id(thread, name)));
}

void annotate_thread(struct name *name)
{
	const struct agent_thread *thread = thread_current();
	if (thread)
		TELL(thread, NEWS_THREAD_NAME, name_id(thread, name));
}

void annotate_sync_object(uintptr_t address, enum sync_kind kind, struct name *name)
{
	const struct agent_thread *thread = thread_current();
	if (thread)
		TELL(thread, NEWS_SYNC_NAME, address,
		     pack_pair(kind, name ? name_id(thread, name) : 0));
}

void annotate_wait_begin(uintptr_t address)
{
	struct agent_thread *thread = thread_unless_paused();
	if (thread) {
		thread->tasks.awaited = address;
		thread->tasks.awaiting_since = agent_clock();
	}
}

void annotate_wait_end(uintptr_t address)
{
	struct agent_thread *thread = thread_current();
	if (!thread || !address || thread->tasks.awaited != address)
		return;
	thread->tasks.awaited = 0;
	uint64_t now = agent_clock();
	if (now - thread->tasks.awaiting_since >= SHORTEST_WAIT)
		TELL(thread, NEWS_SYNC_WAIT, thread->tasks.awaiting_since, now, address);
}

void annotate_control(enum agent_question what)
{
	if (link_open() && (what == ASK_DETACH || link_is_paused() != (what == ASK_PAUSE)))
		link_ask(&(struct question){{.question = what}});
}
