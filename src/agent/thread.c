#include "agent/thread.h"

#include <sys/prctl.h>

#include "agent/annotations.h"

enum {
	THREAD_BLOCK_SIZE = 2048
};

struct agent_thread *thread_buckets[1 << THREAD_BUCKET_BITS];
static struct agent_thread *first_thread;

static const volatile uint32_t *find_tid_word(const struct agent_thread *thread)
{
	uintptr_t start = (thread->pointer + THREAD_BLOCK_OFFSET) & ~UINT64_C(7);
	bool can_read = false;
	for (uintptr_t at = start; at < start + THREAD_BLOCK_SIZE; at += 8) {
		if (at == start || at % SMALLEST_PAGE == 0)
			can_read = is_readable(at);
		if (can_read && *(const uint32_t *)at == thread->tid)
			return (const uint32_t *)at;
	}
	return &thread->tid;
}

static struct agent_thread *add_thread(uintptr_t pointer, uint32_t tid)
{
	struct agent_thread *thread = take_memory(sizeof(*thread));
	if (!thread)
		return NULL;
	/* A static program gets its real thread pointer only after its first calls. */
	if (first_thread && first_thread->tid == tid && first_thread->link_id == agent_link.id)
		*thread = *first_thread;
	thread->pointer = pointer;
	struct agent_thread **bucket = &thread_buckets[bucket_of(pointer, THREAD_BUCKET_BITS)];
	SHARED_PUSH(*bucket, thread);
	return thread;
}

static void begin_life(struct agent_thread *thread, uint32_t tid)
{
	/* The thread that forked goes on in the child, in the midst of its calls and tasks. */
	bool has_forked =
		thread->link_id && thread->link_id != agent_link.id && tid == agent_link.pid;
	thread->tid = tid;
	thread->link_id = agent_link.id;
	thread->calls = (struct call_state){thread->calls.frames,
					    .depth = has_forked ? thread->calls.depth : 0};
	thread->stacks.has_told = false;
	thread->heap = (struct heap_state){0};
	thread->cuda = (struct cuda_state){0};
	if (!has_forked) {
		thread->tasks = (struct task_state){0};
		thread->busy_at = thread->task = 0;
	}
	uint64_t name[2] = {0};
	SYSTEM_CALL(prctl, PR_GET_NAME, (long)name);
	TELL(thread, NEWS_THREAD, name[0], name[1]);
	if (has_forked)
		tasks_carry_over_fork(thread);
}

struct agent_thread *thread_enrol(uintptr_t pointer, struct agent_thread *thread)
{
	if (!link_open())
		return NULL;
	uint64_t mask = signals_block();
	uint32_t tid = SYSTEM_CALL(gettid, 0);
	thread = thread ?: add_thread(pointer, tid);
	if (thread && (thread->tid != tid || thread->link_id != agent_link.id))
		begin_life(thread, tid);
	if (thread)
		thread->tid_word = find_tid_word(thread);
	if (tid == agent_link.pid)
		first_thread = thread;
	signals_restore(mask);
	return thread;
}
