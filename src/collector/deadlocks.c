#include "collector/deadlocks.h"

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
	for (; fast && !(fast->life.flags & EVENT_DEADLOCKED); fast = blocker_of(tasks, fast))
		fast->life.flags |= EVENT_DEADLOCKED;
}

/* A mutex has its owner's id in the process's own PID namespace. */
static uint32_t translate(const struct live_process *process, uint32_t own_tid,
			  struct map *tid_by_own)
{
	if (!map_get(tid_by_own, pack_pair(process->record.pid, 0))) {
		map_put(tid_by_own, pack_pair(process->record.pid, 0), true);
		struct task_status status;
		bool is_nested = procfs_read_status(process->record.pid, &status) &&
				 status.own_tid && status.own_tid != process->record.pid;
		vector_each(thread, &process->threads) {
			uint32_t tid = status.own_tid = (*thread)->record.tid;
			if (!is_nested || procfs_read_status(tid, &status))
				map_put(tid_by_own, pack_pair(process->record.pid, status.own_tid),
					tid);
		}
	}
	return map_get(tid_by_own, pack_pair(process->record.pid, own_tid));
}

static bool may_be_deadlocked(const struct life *life, uint64_t begun_by)
{
	return life->since && life->state == THREAD_WAITING && life->wait_start < begun_by &&
	       life->has_site && !wait_site_has_timeout(&life->site) &&
	       !(life->flags & EVENT_DEADLOCKED) && wait_site_may_have_holder(&life->site);
}

void deadlocks_search(struct tasks *tasks, uint64_t begun_by)
{
	tasks_each_thread(thread, tasks)
		if (thread->life.blocker_tid)
			flag_cycle_from(tasks, thread);
	AUTO(map) struct map tid_by_own = {0};
	tasks_each_thread(thread, tasks) {
		struct life *life = &thread->life;
		if (!may_be_deadlocked(life, begun_by))
			continue;
		wait_site_read_futex(&life->site, thread->record.tid);
		uint32_t holder = wait_site_holder(&life->site);
		life->blocker_tid = holder ? translate(thread->process, holder, &tid_by_own) : 0;
	}
}
