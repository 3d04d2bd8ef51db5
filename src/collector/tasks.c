#include "collector/tasks.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/text.h"

static void set_name(char name[TASK_NAME_SIZE], const char *text)
{
	snprintf(name, TASK_NAME_SIZE, "%s", text);
}

void tasks_send_process(struct tasks *tasks, const struct live_process *process)
{
	if (process->record.id)
		capture_write(tasks->writer,
			      &(struct record){RECORD_PROCESS, .process = process->record});
}

void tasks_send_thread(struct tasks *tasks, const struct live_thread *thread)
{
	struct record record = {RECORD_THREAD, .thread = thread->record};
	if (thread->process->role_of)
		record.thread.role = thread->process->role_of(thread->name);
	if (record.thread.role == THREAD_OF_APPLICATION && thread->work == WORK_OF_RUNTIME)
		record.thread.role = THREAD_OF_RUNTIME;
	if (thread->record.id)
		capture_write(tasks->writer, &record);
}

static void free_thread(struct live_thread *thread)
{
	map_deinit(&thread->life.precedents);
	vector_free(&thread->life.unexplained);
	free(thread);
}

static void free_process(struct live_process *process)
{
	vector_each(thread, &process->threads)
		free_thread(*thread);
	vector_free(&process->threads);
	address_space_deinit(&process->space);
	address_space_deinit(&process->data);
	arena_deinit(&process->texts);
	free(process);
}

void tasks_deinit(struct tasks *tasks)
{
	map_each(process, &tasks->process_by_pid)
		free_process(process->pointer);
	map_deinit(&tasks->process_by_pid);
	map_deinit(&tasks->thread_by_tid);
}

static void end_thread(struct tasks *tasks, uint32_t tid, uint64_t time)
{
	struct live_thread *thread = tasks_find_thread(tasks, tid);
	if (!thread)
		return;
	struct live_process *process = thread->process;
	if (tasks->watcher.ending)
		tasks->watcher.ending(tasks->watcher.context, thread, time);
	if (!thread->record.end_time) {
		thread->record.end_time = time;
		tasks_send_thread(tasks, thread);
	}
	map_remove(&tasks->thread_by_tid, tid);
	vector_each(slot, &process->threads)
		if (*slot == thread)
			*slot = process->threads.items[--process->threads.count];
	free_thread(thread);
	if (!process->threads.count) {
		map_remove(&tasks->process_by_pid, process->record.pid);
		free_process(process);
	}
}

static struct live_thread *start_thread(struct tasks *tasks, struct live_process *process,
					uint32_t tid, const char *name, uint64_t time)
{
	struct live_thread *thread = must_calloc(1, sizeof(*thread));
	thread->record = (struct thread){.tid = tid, .name = thread->name, .start_time = time};
	thread->process = process;
	set_name(thread->name, name);
	vector_push(&process->threads, thread);
	map_put_pointer(&tasks->thread_by_tid, tid, thread);
	return thread;
}

/* Ends whatever had the pid until now. */
static struct live_process *start_process(struct tasks *tasks, uint32_t pid, uint32_t parent_pid,
					  const char *name, uint64_t time)
{
	struct live_process *process;
	while ((process = tasks_find_process(tasks, pid)))
		end_thread(tasks, process->threads.items[0]->record.tid, time);
	process = must_calloc(1, sizeof(*process));
	process->record = (struct process){
		.pid = pid, .parent_pid = parent_pid, .name = process->name, .start_time = time};
	set_name(process->name, name);
	map_put_pointer(&tasks->process_by_pid, pid, process);
	return process;
}

/* Makes up for lost news: a thread that nothing is known of is taken to start now. */
static struct live_thread *find_or_start_thread(struct tasks *tasks, uint32_t pid, uint32_t tid,
						uint64_t time)
{
	struct live_thread *thread = tasks_find_thread(tasks, tid);
	if (thread && thread->process->record.pid == pid)
		return thread;
	end_thread(tasks, tid, time);
	struct live_process *process =
		tasks_find_process(tasks, pid) ?: start_process(tasks, pid, 0, "[unknown]", time);
	return start_thread(tasks, process, tid, process->name, time);
}

static void apply_start(struct tasks *tasks, const struct task_news *news)
{
	end_thread(tasks, news->tid, news->time);
	if (news->pid == news->tid && news->parent_pid != news->pid) {
		struct live_process *child =
			start_process(tasks, news->pid, news->parent_pid, "[unknown]", news->time);
		const struct live_process *parent = tasks_find_process(tasks, news->parent_pid);
		if (parent) {
			set_name(child->name, parent->name);
			child->space = address_space_copy(&parent->space);
		}
	}
	struct live_thread *thread = find_or_start_thread(tasks, news->pid, news->tid, news->time);
	const struct live_thread *creator = tasks_find_thread(tasks, news->parent_tid);
	if (creator && creator != thread)
		set_name(thread->name, creator->name);
}

static void apply_exec(struct tasks *tasks, const struct task_news *news)
{
	const struct live_process *before = tasks_find_process(tasks, news->pid);
	uint32_t parent_pid = before ? before->record.parent_pid : 0;
	end_thread(tasks, news->tid, news->time);
	struct live_process *process =
		start_process(tasks, news->pid, parent_pid, news->name, news->time);
	process->is_in_exec = true;
	start_thread(tasks, process, news->tid, news->name, news->time);
}

static void apply_end(struct tasks *tasks, const struct task_news *news)
{
	struct live_thread *thread = tasks_find_thread(tasks, news->tid);
	if (!thread || thread->record.end_time)
		return;
	thread->record.end_time = news->time;
	tasks_send_thread(tasks, thread);
	uint32_t *slot = &tasks->lingering[tasks->threads_ended++ % LINGERING_THREADS];
	const struct live_thread *oldest = tasks_find_thread(tasks, *slot);
	if (oldest && oldest->record.end_time)
		end_thread(tasks, *slot, news->time);
	*slot = news->tid;
}

static void apply_name(struct tasks *tasks, const struct task_news *news)
{
	struct live_thread *thread = find_or_start_thread(tasks, news->pid, news->tid, news->time);
	set_name(thread->name, news->name);
	tasks_send_thread(tasks, thread);
}

static bool is_live(const struct live_process *process)
{
	vector_each(thread, &process->threads)
		if (!(*thread)->record.end_time)
			return true;
	return false;
}

static void apply_find(struct tasks *tasks, const struct task_news *news)
{
	end_thread(tasks, news->tid, news->time);
	if (news->pid == news->tid || !tasks_find_process(tasks, news->pid))
		start_process(tasks, news->pid, news->parent_pid, news->name, news->time)
			->was_found = true;
	apply_name(tasks, news);
}

void tasks_list_mapped_objects(const struct tasks *tasks, struct map *mapped)
{
	map_each(entry, &tasks->process_by_pid) {
		const struct live_process *process = entry->pointer;
		uint64_t use = is_live(process) ? MAPPED_BY_LIVING : MAPPED_BY_ENDED;
		vector_each(mapping, &process->space)
			map_put(mapped, mapping->object->local_id,
				MAX(use, map_get(mapped, mapping->object->local_id)));
	}
}

size_t tasks_count_live_processes(const struct tasks *tasks, uint32_t other_than)
{
	size_t count = 0;
	map_each(entry, &tasks->process_by_pid) {
		const struct live_process *process = entry->pointer;
		count += process->record.pid != other_than && is_live(process);
	}
	return count;
}

void tasks_apply(struct tasks *tasks, const struct task_news *news)
{
	switch (news->change) {
	case TASK_STARTED:
		apply_start(tasks, news);
		break;
	case TASK_EXECUTED:
		apply_exec(tasks, news);
		break;
	case TASK_RENAMED:
		apply_name(tasks, news);
		break;
	case TASK_ENDED:
		apply_end(tasks, news);
		break;
	case TASK_FOUND:
		apply_find(tasks, news);
		break;
	case TASK_CLAIMED:
		break;
	}
}

void tasks_add_mapping(struct tasks *tasks, const struct mapping_news *news,
		       struct mapped_object *object)
{
	struct live_process *process = tasks_find_process(tasks, news->pid);
	if (!process)
		return;
	/* The first mapping is the executable, which has the rest of a name that was cut. */
	const char *file_name = path_base_name(news->path);
	if (!process->space.count && strlen(process->name) == KERNEL_NAME_LENGTH &&
	    text_starts_with(file_name, process->name)) {
		set_name(process->name, file_name);
		tasks_send_process(tasks, process);
	}
	address_space_add(&process->space,
			  (struct mapping){news->start,
					   {news->start.v + news->size},
					   news->file_offset - object->start_in_archive,
					   object});
}

struct live_thread *tasks_thread_of_event(struct tasks *tasks, uint32_t pid, uint32_t tid,
					  uint64_t time)
{
	struct live_thread *thread = find_or_start_thread(tasks, pid, tid, time);
	struct live_process *process = thread->process;
	if (!process->record.id) {
		process->record.id = ++tasks->processes_announced;
		tasks_send_process(tasks, process);
	}
	if (!thread->record.id) {
		thread->record.id = ++tasks->threads_announced;
		thread->record.process = process->record.id;
		tasks_send_thread(tasks, thread);
	}
	return thread;
}
