#include "engines/perf/members.h"

#include <errno.h>
#include <signal.h>

#include "engines/procfs.h"

void members_introduce(struct members *members, uint32_t pid)
{
	if (map_get(&members->pids, pid))
		return;
	map_put(&members->pids, pid, true);
	procfs_report_process(pid, members->sink);
}

/* The kernel gives a task of another PID namespace the id 0. */
static bool is_in_scope(const struct members *members, uint32_t pid)
{
	return pid && pid != members->awaits_exec &&
	       (!members->hears_of_outsiders || map_get(&members->pids, pid));
}

static bool admit(struct members *members, uint32_t pid, uint32_t tid)
{
	/* A task that has been reaped has no ids left, and runs on for a moment. */
	if ((pid_t)pid <= 0 || (pid_t)tid <= 0 || pid == members->awaits_exec)
		return false;
	members_introduce(members, pid);
	return true;
}

static void pass_snapshot(void *context, const struct snapshot *snapshot)
{
	struct members *members = context;
	if (admit(members, snapshot->pid, snapshot->tid))
		members->sink->snapshot(members->sink->context, snapshot);
}

static void pass_switch(void *context, const struct switch_news *news)
{
	struct members *members = context;
	if (admit(members, news->pid, news->tid))
		members->sink->switched(members->sink->context, news);
}

static void pass_sighting(void *context, const struct sighting *sighting)
{
	struct members *members = context;
	if (admit(members, sighting->snapshot.pid, sighting->snapshot.tid))
		members->sink->sighting(members->sink->context, sighting);
}

/* A process can outlive its first thread, and a pid can come again. */
static void note_end(struct members *members, uint32_t pid)
{
	uint32_t *oldest = &members->ended[members->ended_count++ % LINGERING_MEMBERS];
	if (*oldest && kill((pid_t)*oldest, 0) < 0 && errno == ESRCH)
		map_remove(&members->pids, *oldest);
	*oldest = pid;
}

static void pass_task(void *context, const struct task_news *news)
{
	struct members *members = context;
	if (news->change == TASK_EXECUTED && news->pid && news->pid == members->awaits_exec) {
		members->awaits_exec = 0;
		map_put(&members->pids, news->pid, true);
	}
	if (news->change == TASK_STARTED && news->pid == news->tid) {
		if (news->pid && map_get(&members->pids, news->parent_pid))
			map_put(&members->pids, news->pid, true);
		else
			map_remove(&members->pids, news->pid);
	}
	if (!is_in_scope(members, news->pid))
		return;
	if (news->change == TASK_EXECUTED)
		map_put(&members->pids, news->pid, true);
	if (news->change == TASK_ENDED && news->pid == news->tid)
		note_end(members, news->pid);
	members->sink->task(members->sink->context, news);
}

static void pass_mapping(void *context, const struct mapping_news *news)
{
	const struct members *members = context;
	if (is_in_scope(members, news->pid))
		members->sink->mapping(members->sink->context, news);
}

struct engine_sink members_filter(struct members *members, const struct engine_sink *sink)
{
	members->sink = sink;
	return (struct engine_sink){members,	  pass_snapshot, pass_task,
				    pass_mapping, pass_switch,	 pass_sighting};
}

void members_keep_only(struct members *members, const id_list *pids)
{
	struct map kept = {0};
	vector_each(pid, pids)
		if (map_get(&members->pids, *pid))
			map_put(&kept, *pid, true);
	map_deinit(&members->pids);
	members->pids = kept;
}

void members_deinit(struct members *members)
{
	map_deinit(&members->pids);
}
