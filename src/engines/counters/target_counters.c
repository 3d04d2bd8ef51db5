#include "engines/counters/target_counters.h"

#include "base/clock.h"
#include "base/proc_stat.h"
#include "engines/procfs.h"
#include "engines/wait_site.h"

static const char *read_of_process(uint32_t pid, const char *name, struct buffer *contents)
{
	AUTO_FREE char *file = must_format("../../%s", name);
	return procfs_read(pid, file, contents);
}

static void read_io(struct target_counters *counters, struct watched_process *process)
{
	AUTO(buffer) struct buffer contents = {0};
	const char *io = read_of_process(process->pid, "io", &contents);
	uint64_t *totals = process->totals;
	if (!*io)
		return;
	counters->has_io = true;
	totals[COUNTER_target_io_calls] =
		number_after(io, "syscr:", 0) + number_after(io, "syscw:", 0);
	totals[COUNTER_target_read_bytes] = number_after(io, "rchar:", 0);
	totals[COUNTER_target_written_bytes] = number_after(io, "wchar:", 0);
	totals[COUNTER_target_disk_read_bytes] = number_after(io, "read_bytes:", 0);
	totals[COUNTER_target_disk_written_bytes] = number_after(io, "\nwrite_bytes:", 0);
}

/* Returns false once it has been waited for. */
static bool read_process(struct target_counters *counters, struct watched_process *process)
{
	AUTO(buffer) struct buffer contents = {0};
	struct proc_stat stat = proc_stat_parse(read_of_process(process->pid, "stat", &contents));
	if (!stat.state)
		return false;
	uint64_t *numbers = stat.numbers, *totals = process->totals;
	uint64_t tick = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
	process->parent_pid = numbers[STAT_PARENT];
	totals[COUNTER_target_user_time] =
		(numbers[STAT_USER_TIME] + numbers[STAT_CHILDREN_USER_TIME]) * tick;
	totals[COUNTER_target_kernel_time] =
		(numbers[STAT_KERNEL_TIME] + numbers[STAT_CHILDREN_KERNEL_TIME]) * tick;
	totals[COUNTER_target_major_faults] =
		numbers[STAT_MAJOR_FAULTS] + numbers[STAT_CHILDREN_MAJOR_FAULTS];
	totals[COUNTER_target_page_faults] = numbers[STAT_MINOR_FAULTS] +
					     numbers[STAT_CHILDREN_MINOR_FAULTS] +
					     totals[COUNTER_target_major_faults];
	totals[COUNTER_target_threads] = stat.state == 'Z' ? 0 : numbers[STAT_THREADS];
	totals[COUNTER_target_memory] = numbers[STAT_RESIDENT_PAGES] * getpagesize();
	read_io(counters, process);
	return true;
}

/* COUNTER_COUNT if it runs, or waits for a child, which is watched itself. */
static enum counter kind_of_wait(struct target_counters *counters, uint32_t tid)
{
	AUTO(buffer) struct buffer contents = {0};
	const char *line = procfs_read(tid, "syscall", &contents);
	struct wait_site site = {0};
	struct call_place place;
	counters->has_calls |= *line != 0;
	if (!procfs_parse_call(line, &site, &place) || !site.has_user_code)
		return COUNTER_COUNT;
	enum sync_kind kind = wait_site_kind(&site);
	if (kind == SYNC_CHILD)
		return COUNTER_COUNT;
	if (kind == SYNC_FILE || kind == SYNC_PAGE_FAULT)
		return COUNTER_target_io_wait_time;
	return sync_kind_is_futex(kind) ? COUNTER_target_lock_wait_time
					: COUNTER_target_other_wait_time;
}

static uint64_t growth(const struct map *before, struct map *now, uint32_t tid, uint64_t value)
{
	uint64_t earlier = map_get(before, tid) ?: 1;
	map_put(now, tid, value + 1);
	return value + 1 - MIN(earlier, value + 1);
}

/* A thread that is blocked now stands for the time since the last look. */
static void read_threads(struct target_counters *counters, uint64_t elapsed)
{
	AUTO_VECTOR id_list tids = {0};
	struct map slices = {0}, delays = {0};
	uint64_t *totals = counters->departed;
	vector_each(process, &counters->processes) {
		procfs_list_threads(process->pid, &tids);
		vector_each(tid, &tids) {
			struct run_counts counts;
			if (!procfs_read_run_counts(*tid, &counts))
				continue;
			totals[COUNTER_target_switches] +=
				growth(&counters->slices_by_tid, &slices, *tid, counts.slices);
			totals[COUNTER_target_queued_time] +=
				growth(&counters->delay_by_tid, &delays, *tid, counts.delay);
			enum counter wait = kind_of_wait(counters, *tid);
			if (wait != COUNTER_COUNT)
				totals[wait] += elapsed;
		}
	}
	map_deinit(&counters->slices_by_tid);
	map_deinit(&counters->delay_by_tid);
	counters->slices_by_tid = slices;
	counters->delay_by_tid = delays;
}

static bool is_level(enum counter counter)
{
	return counter == COUNTER_target_threads || counter == COUNTER_target_memory;
}

static bool is_watched(const struct target_counters *counters, uint32_t pid)
{
	const struct watched_process *found = vector_floor(&counters->processes, pid, pid);
	return found && found->pid == pid;
}

static int by_pid(const void *left, const void *right)
{
	const struct watched_process *a = left, *b = right;
	return COMPARE(a->pid, b->pid);
}

/* Parents mostly come first, so a child that is waited for meanwhile is missed and not doubled. */
static void read_processes(struct target_counters *counters, const id_list *pids)
{
	AUTO_VECTOR id_list newcomers = {0};
	vector_each(pid, pids)
		if (!is_watched(counters, *pid))
			vector_push(&newcomers, *pid);
	vector_each(pid, &newcomers)
		vector_push(&counters->processes, (struct watched_process){*pid});
	vector_sort(&counters->processes, by_pid);
	typeof(counters->processes) kept = {0};
	vector_each(process, &counters->processes) {
		if (kept.count && vector_last(&kept)->pid == process->pid)
			continue;
		if (read_process(counters, process))
			vector_push(&kept, *process);
		else if (!is_watched(counters, process->parent_pid))
			for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
				counters->departed[counter] +=
					is_level(counter) ? 0 : process->totals[counter];
	}
	vector_free(&counters->processes);
	counters->processes = kept;
}

void target_counters_read(struct target_counters *counters, const id_list *pids,
			  const struct counter_sink *sink)
{
	uint64_t now = clock_now();
	read_processes(counters, pids);
	read_threads(counters, counters->read_at ? now - counters->read_at : 0);
	counters->read_at = now;
	for (enum counter counter = 0; counter < COUNTER_machine_user_time; counter++) {
		uint64_t value = counters->departed[counter];
		vector_each(process, &counters->processes)
			value += process->totals[counter];
		bool is_of_waits = counter >= COUNTER_target_io_wait_time &&
				   counter <= COUNTER_target_other_wait_time;
		if (is_level(counter) ? value > 0
		    : is_of_waits     ? counters->has_calls
				      : counter < COUNTER_target_io_calls || counters->has_io)
			counter_report(sink, counter,
				       is_level(counter) ? READING_LEVEL : READING_TOTAL, value);
	}
}

void target_counters_deinit(struct target_counters *counters)
{
	vector_free(&counters->processes);
	map_deinit(&counters->slices_by_tid);
	map_deinit(&counters->delay_by_tid);
}
