#include "collector/deadlocks.h"

#include "collector/own_ids.h"
#include "engines/prober.h"

static struct live_thread *blocker_of(const struct tasks *tasks, const struct live_thread *thread)
{
	return thread && thread->life.since ? tasks_find_thread(tasks, thread->life.blocker_tid)
					    : NULL;
}

/* One thread walks the chain at twice the pace of another; in a cycle, they meet. */
static void flag_cycle_from(const struct tasks *tasks, struct live_thread *slow)
{
	struct live_thread *fast = blocker_of(tasks, slow);
	while (fast && slow && fast != slow) {
		slow = blocker_of(tasks, slow);
		fast = blocker_of(tasks, blocker_of(tasks, fast));
	}
	for (; fast && !(fast->life.flags & EVENT_DEADLOCKED); fast = blocker_of(tasks, fast)) {
		struct life *life = &fast->life;
		life->flags |= EVENT_DEADLOCKED;
		life->deadlocked_monitor =
			life->sighted.managed_kind == SYNC_MONITOR ? life->sighted.subject : 0;
	}
}

static bool has_waited_since(const struct life *life, uint64_t begun_by)
{
	return life->since && life->state == THREAD_WAITING && life->wait_start < begun_by &&
	       life->has_site && !(life->flags & EVENT_DEADLOCKED);
}

/* A wait for a monitor never times out, though the runtime may wake the thread to look again. */
static uint32_t read_holder(struct live_thread *thread, struct map *tid_by_own)
{
	struct life *life = &thread->life;
	struct runtime *runtime = thread->process->runtime;
	enum sync_kind kind =
		life->sighted.time >= life->wait_start ? life->sighted.managed_kind : SYNC_OTHER;
	struct managed_wait wait;
	if (kind != SYNC_MONITOR && wait_site_has_timeout(&life->site))
		return 0;
	if (runtime && sync_kind_is_lock(kind))
		return runtime->ops->name_wait(runtime, thread->record.tid, NULL, &wait)
			       ? wait.holder_tid
			       : 0;
	if (!wait_site_may_have_holder(&life->site))
		return 0;
	wait_site_read_futex(&life->site, thread->record.tid);
	uint32_t holder = wait_site_holder(&life->site);
	return holder ? own_ids_translate(tid_by_own, thread->process, holder) : 0;
}

void deadlocks_search(struct tasks *tasks, uint64_t begun_by)
{
	tasks_each_thread(thread, tasks)
		if (thread->life.blocker_tid)
			flag_cycle_from(tasks, thread);
	AUTO(map) struct map tid_by_own = {0};
	tasks_each_thread(thread, tasks)
		if (has_waited_since(&thread->life, begun_by))
			thread->life.blocker_tid = read_holder(thread, &tid_by_own);
}
