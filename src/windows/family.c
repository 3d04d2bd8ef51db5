#include "windows/family.h"

#include "base/clock.h"
#include "windows/managed.h"

static void add_threads(struct family *family, struct live_process *process, bool were_there)
{
	const struct listed_process *listed = census_find(&family->census, process->record.pid);
	AUTO(map) struct map known = {0};
	vector_each(thread, &process->threads)
		map_put(&known, (*thread)->record.tid, true);
	for (size_t i = 0; listed && i < listed->thread_count; i++) {
		if (map_get(&known, listed->tids[i]))
			continue;
		SetLastError(ERROR_SUCCESS);
		struct live_thread *thread =
			thread_open(process, listed->tids[i], were_there, &family->clock);
		if (thread)
			vector_push(&process->threads, thread);
		else if (GetLastError() == ERROR_ACCESS_DENIED)
			map_put(&family->refused_threads,
				pack_pair(process->record.id, listed->tids[i]), true);
	}
}

static struct error *add_process(struct family *family, const struct listed_process *listed,
				 bool was_there)
{
	struct live_process *process;
	struct process record = listed->record;
	record.start_time = clock_now();
	map_put(&family->created_by_pid, record.pid, listed->created);
	TRY(process_open(family->recorder, record, family->plan->symbol_path, &process));
	process->is_paused = family->is_paused;
	vector_push(&family->processes, process);
	process_list_modules(process);
	add_threads(family, process, was_there);
	return NULL;
}

struct error *family_start(struct family *family, uint32_t pid, bool is_new)
{
	const struct listed_process *root = census_find(&family->census, pid);
	if (!root)
		return error_new("process %u has ended", pid);
	TRY(add_process(family, root, !is_new));
	/* Only those that it starts from now on count, as on Linux. */
	vector_each(other, &family->census.processes)
		family->started_after = MAX(family->started_after, other->created);
	return NULL;
}

/* A parent's id may have been that of an older process. */
static bool is_new_child(const struct family *family, const struct listed_process *listed)
{
	int64_t parent = (int64_t)map_get(&family->created_by_pid, listed->record.parent_pid);
	const struct listed_process *holder =
		census_find(&family->census, listed->record.parent_pid);
	return parent && (!holder || holder->created == parent) &&
	       (int64_t)map_get(&family->created_by_pid, listed->record.pid) != listed->created;
}

static void close_process(struct live_process *process)
{
	managed_finish(process);
	bool has_ended = process_has_ended(process);
	vector_each(thread, &process->threads)
		thread_close(*thread, has_ended);
	process_close(process);
}

void family_update(struct family *family)
{
	census_take(&family->census);
	size_t kept = 0;
	vector_each(process, &family->processes) {
		if (kept && process_has_ended(*process)) {
			close_process(*process);
			continue;
		}
		family->processes.items[kept++] = *process;
		if (clock_now() >= (*process)->next_listing)
			process_list_modules(*process);
		add_threads(family, *process, family->is_paused);
		managed_update(*process);
	}
	family->processes.count = kept;
	vector_each(listed, &family->census.processes) {
		struct error *refusal =
			listed->created > family->started_after && is_new_child(family, listed)
				? add_process(family, listed, family->is_paused)
				: NULL;
		family->refused += refusal != NULL;
		error_free(refusal);
	}
}

void family_sample(struct family *family)
{
	vector_each(item, &family->processes) {
		struct live_process *process = *item;
		size_t kept = 0;
		for (size_t i = 0; i < process->threads.count; i++) {
			struct live_thread *thread = process->threads.items[i];
			/* Until its loader has listed them, nothing can be named. */
			if (!process->modules.count)
				process_list_modules(process);
			/* The last thread stays, for the events that a runtime has yet to tell. */
			if (!process->modules.count ||
			    thread_look(thread, family->plan, &family->clock) ||
			    (!kept && i + 1 == process->threads.count))
				process->threads.items[kept++] = thread;
			else
				thread_close(thread, true);
		}
		process->threads.count = kept;
	}
}

void family_flush(struct family *family, uint64_t now)
{
	vector_each(process, &family->processes)
		vector_each(thread, &(*process)->threads) {
			thread_flush(*thread, now);
			thread_update_name(*thread);
		}
}

void family_set_paused(struct family *family, bool is_paused)
{
	family->is_paused = is_paused;
	vector_each(process, &family->processes) {
		(*process)->is_paused = is_paused;
		vector_each(thread, &(*process)->threads)
			thread_start_afresh(*thread, &family->clock);
	}
}

size_t family_finish(struct family *family)
{
	size_t running = 0;
	vector_each(process, &family->processes) {
		running += process > family->processes.items && !process_has_ended(*process);
		close_process(*process);
	}
	vector_free(&family->processes);
	map_deinit(&family->created_by_pid);
	map_deinit(&family->refused_threads);
	census_deinit(&family->census);
	return running;
}
