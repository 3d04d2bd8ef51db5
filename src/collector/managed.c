#include "collector/managed.h"

#include <errno.h>

#include "base/clock.h"
#include "base/text.h"
#include "collector/hosted_runtime.h"
#include "collector/own_ids.h"
#include "engines/procfs.h"

/*
 * What a runtime knows goes with its process, and the samples since the last drain may need it. So
 * drains come after a hundredth of the time that it has been watched, within these bounds.
 */
enum {
	DRAINS_PER_LIFE = 100,
	SHORTEST_PERIOD = 2 * NS_PER_MS,
	LONGEST_PERIOD = 20 * NS_PER_MS,
	LONGEST_REST = 100 * NS_PER_MS,
	RESTS_PER_LULL = 10, /* the time since new code was met */
};

static void describe(struct hosted_runtime *hosted)
{
	const struct runtime *runtime = hosted->runtime;
	struct live_process *process = hosted_process(hosted);
	if (runtime->ops->does_without_library && !runtime->version)
		return;
	if (process && runtime == process->listed_code && process->record.runtime &&
	    !hosted->told_version)
		return;
	if (!process || (process->record.runtime && runtime->version == hosted->told_version &&
			 runtime->problem == hosted->told_problem))
		return;
	hosted->told_version = runtime->version;
	hosted->told_problem = runtime->problem;
	process->record.runtime = runtime->version
					  ? arena_format(&process->texts, "%s %s",
							 runtime->ops->name, runtime->version)
					  : runtime->ops->name;
	process->record.runtime_problem = arena_strdup(&process->texts, runtime->problem);
	tasks_send_process(hosted->managed->tasks, process);
}

static void update(struct hosted_runtime *hosted)
{
	struct runtime *runtime = hosted->runtime;
	const struct live_process *process = hosted_process(hosted);
	runtime->is_sampled |= process && process->record.id;
	/* While its new threads are alive, and /proc still knows them. */
	if (process && runtime->ops->finish)
		own_ids_translate(&hosted->own_ids, process, 0);
	runtime->ops->update(runtime, clock_now());
	describe(hosted);
}

static void wind_down(struct hosted_runtime *hosted)
{
	struct runtime *runtime = hosted->runtime;
	const struct live_process *process = hosted_process(hosted);
	runtime->is_sampled |= process && process->record.id;
	if (runtime->ops->wind_down && runtime->is_readable)
		runtime->ops->wind_down(runtime);
}

static void close_runtime(struct hosted_runtime *hosted)
{
	struct runtime *runtime = hosted->runtime;
	struct live_process *process = hosted_process(hosted);
	if (runtime->ops->finish && runtime->is_readable)
		runtime->ops->finish(runtime);
	describe(hosted);
	if (process)
		*(process->runtime == runtime ? &process->runtime : &process->listed_code) = NULL;
	hosted_forget_script(hosted);
	runtime->ops->close(runtime);
	/* An agent's stacks name listed code, and may be read after their process has ended. */
	if (!runtime->ops->is_beside_others)
		generated_release_code(&hosted->generated);
	generated_deinit(&hosted->generated);
	remote_close(&runtime->memory);
	map_deinit(&hosted->own_ids);
	map_deinit(&hosted->subject_by_lock);
	free(runtime);
	free(hosted);
}

static void adopt_if_companion(const struct runtime_ops *ops, struct code_object *file)
{
	for (const char *const *start = ops->companions; start && *start && file->path; start++)
		if (text_starts_with(path_base_name(file->path), *start))
			file->flags |= OBJECT_IS_SYSTEM | OBJECT_IS_RUNTIME;
}

static uint32_t own_pid_of(const struct mapping_news *news, const struct task_status *of_thread)
{
	struct task_status status = *of_thread;
	if (news->tid != news->pid)
		procfs_read_status(news->pid, &status);
	return status.own_tid;
}

static void open_runtime(struct managed *managed, struct live_process *process,
			 const struct runtime_ops *ops, const struct mapping_news *news,
			 struct mapped_object *library)
{
	struct hosted_runtime *hosted = must_calloc(1, sizeof(*hosted));
	struct runtime *runtime = must_calloc(1, ops->size);
	*(ops->is_beside_others ? &process->listed_code : &process->runtime) = runtime;
	struct task_status status = {.uid = UINT32_MAX};
	procfs_read_status(news->tid, &status);
	*hosted = (struct hosted_runtime){{managed->unwinder, library->record.root, status.uid},
					  managed,
					  runtime,
					  news->pid,
					  clock_now()};
	*runtime = (struct runtime){ops,
				    hosted_runtime_host(hosted),
				    .pid = news->pid,
				    .own_pid = own_pid_of(news, &status),
				    .uid = status.uid,
				    .may_write = managed->may_write,
				    .records_waits = managed->records_waits,
				    .is_starting = !process->was_found,
				    .library = &library->file,
				    .library_rules = &library->table,
				    .library_id = library->local_id,
				    .library_path = library->record.path,
				    .library_fd = library->fd};
	if (!ops->does_without_library)
		library->record.flags |= OBJECT_IS_SYSTEM | OBJECT_IS_RUNTIME;
	vector_each(mapping, &process->space)
		adopt_if_companion(ops, &mapping->object->record);
	process->role_of = ops->role_of ?: process->role_of;
	vector_each(thread, &process->threads)
		tasks_send_thread(managed->tasks, *thread);
	vector_push(&managed->runtimes, hosted);

	int code = remote_open(&runtime->memory, news->tid, managed->may_write);
	bool is_refused = code == EACCES || code == EPERM;
	if (is_refused && ops->does_without_memory)
		code = runtime->memory.has_ended = false;
	if (ops->needs_x86 && NATIVE_ISA == ISA_ARM64)
		runtime->problem = "has only native stacks, as attune reads its runtime only on "
				   "x86-64; have it write a perf map, which names its code";
	else if (code && is_refused)
		runtime->problem = "has only native stacks, as reading its memory takes the right "
				   "to trace it; let attune launch it, or collect with sudo";
	else if (code)
		runtime->problem = "has only native stacks, as it had ended before it could be "
				   "read; try a longer run";
	else if (!ops->does_without_library &&
		 (!object_unwind_table(library) ||
		  !object_bias(library,
			       &(struct mapping){news->start, .file_offset = news->file_offset},
			       &runtime->bias)))
		runtime->problem = "has only native stacks, as the file of its runtime could not "
				   "be read; collect with sudo";
	runtime->is_readable = !runtime->problem;
	runtime->memory.has_ended |= !runtime->is_readable;
	if (runtime->is_readable)
		update(hosted);
	describe(hosted);
}

static bool yields(const struct runtime *present, const struct runtime_ops *newcomer)
{
	if (!present)
		return true;
	bool has_given_up = present->problem && present->memory.has_ended;
	return present->ops->yielding > newcomer->yielding ||
	       (has_given_up && present->ops != newcomer);
}

void managed_hear_of_mapping(struct managed *managed, const struct mapping_news *news,
			     struct mapped_object *object)
{
	bool is_anonymous = !*news->path || text_equal(news->path, "//anon");
	const struct runtime_ops *ops =
		is_anonymous ? runtime_of_generated_code() : object_runtime(object);
	struct live_process *process = tasks_find_process(managed->tasks, news->pid);
	if (process && process->runtime)
		adopt_if_companion(process->runtime->ops, &object->record);
	if (process && ops && yields(process->runtime, ops))
		open_runtime(managed, process, ops, news, object);
}

bool managed_hear_of_list(struct managed *managed, const struct runtime_ops *ops,
			  const struct mapping_news *news, struct mapped_object *list)
{
	struct live_process *process = tasks_find_process(managed->tasks, news->pid);
	if (process && !process->listed_code)
		open_runtime(managed, process, ops, news, list);
	return process;
}

void managed_hear_of_fork(struct managed *managed, const struct task_news *news)
{
	struct live_process *child = tasks_find_process(managed->tasks, news->pid);
	if (!child || child->runtime)
		return;
	vector_each(mapping, &child->space) {
		const struct runtime_ops *ops = mapping->object->runtime;
		if (ops && ops->survives_fork) {
			open_runtime(managed, child, ops,
				     &(struct mapping_news){news->pid, mapping->start,
							    .file_offset = mapping->file_offset,
							    .tid = news->tid},
				     mapping->object);
			return;
		}
	}
}

void managed_hear_of_task(struct managed *managed, const struct task_news *news)
{
	const struct live_thread *thread = tasks_find_thread(managed->tasks, news->tid);
	struct runtime *runtime = thread ? thread->process->runtime : NULL;
	if (news->change == TASK_STARTED)
		vector_each(hosted, &managed->runtimes)
			if ((*hosted)->pid == news->pid && hosted_process(*hosted))
				own_ids_forget(&(*hosted)->own_ids, hosted_process(*hosted));
	if (!runtime || !runtime->ops->forget_thread ||
	    (news->change != TASK_ENDED && news->change != TASK_EXECUTED))
		return;
	runtime->ops->forget_thread(runtime, news->tid);
	if (managed->records_waits)
		engine_set_recipe(managed->engine, news->tid, NULL);
}

/* One that had ended before the last drain has no samples to come. */
static bool is_done(struct hosted_runtime *hosted)
{
	bool was_drained = hosted->has_ended;
	hosted->has_ended = hosted->runtime->memory.has_ended;
	return was_drained || !hosted_process(hosted);
}

static uint64_t period_of(struct hosted_runtime *hosted, uint64_t now)
{
	if (hosted->known_code != hosted->generated.added.count)
		hosted->met_code_at = now;
	hosted->known_code = hosted->generated.added.count;
	if (hosted->runtime->is_in_haste)
		return SHORTEST_PERIOD;
	uint64_t rest =
		hosted->runtime->ops->may_rest ? (now - hosted->met_code_at) / RESTS_PER_LULL : 0;
	uint64_t usual = hosted->runtime->is_calm ? 2 * LONGEST_PERIOD : LONGEST_PERIOD;
	uint64_t longest = MIN(MAX(rest, usual), (uint64_t)LONGEST_REST);
	uint64_t period = MIN((now - hosted->found_at) / DRAINS_PER_LIFE, longest);
	return MAX(period, (uint64_t)SHORTEST_PERIOD);
}

uint64_t managed_update(struct managed *managed)
{
	uint64_t now = clock_now(), next = UINT64_MAX;
	size_t kept = 0;
	vector_each(item, &managed->runtimes) {
		struct hosted_runtime *hosted = *item;
		if (is_done(hosted)) {
			wind_down(hosted);
			close_runtime(hosted);
			continue;
		}
		managed->runtimes.items[kept++] = hosted;
		if (!hosted->has_ended)
			update(hosted);
		next = MIN(next, now + period_of(hosted, now));
	}
	managed->runtimes.count = kept;
	return next;
}

void managed_finish(struct managed *managed)
{
	vector_each(hosted, &managed->runtimes)
		wind_down(*hosted);
	vector_each(hosted, &managed->runtimes)
		close_runtime(*hosted);
	managed->runtimes.count = 0;
}

void managed_deinit(struct managed *managed)
{
	managed_finish(managed);
	vector_free(&managed->runtimes);
	subjects_deinit(&managed->pause_subjects);
}
