#include "collector/managed.h"

#include <errno.h>

#include "base/clock.h"
#include "collector/generated.h"
#include "engines/procfs.h"

/*
 * What a runtime knows goes with its process, and the samples since the last drain may need it. So
 * drains come after a hundredth of the time that it has been watched, within these bounds.
 */
enum {
	DRAINS_PER_LIFE = 100,
	SHORTEST_PERIOD = 2 * NS_PER_MS,
	LONGEST_PERIOD = 20 * NS_PER_MS,
};

struct hosted_runtime {
	struct generated generated; /* first, as it is the context of its own calls */
	struct managed *managed;
	struct runtime *runtime;
	struct live_process *process; /* valid while it is that of `pid`, and has this runtime */
	uint32_t pid;
	uint64_t found_at;
	const char *told_version, *told_problem;
	bool has_ended;
};

static void add_pause(void *context, const struct gc_pause *pause)
{
	struct hosted_runtime *hosted = context;
	struct managed *managed = hosted->managed;
	if (managed->is_paused)
		return;
	bool added;
	uint32_t index =
		interner_add(&managed->pause_names, bytes_of_text(pause->name), &added) - 1;
	if (added)
		vector_push(&managed->pause_subjects,
			    journal_add_subject(managed->journal,
						(struct subject){0, "gc_pause", pause->name}));
	const struct live_thread *thread =
		tasks_thread_of_event(managed->tasks, hosted->pid,
				      hosted->process->threads.items[0]->record.tid, pause->start);
	journal_add_event(managed->journal, JOURNAL_GC_PAUSES,
			  (struct event){.time = pause->start,
					 .duration = pause->duration,
					 .thread = thread->record.id,
					 .subject = managed->pause_subjects.items[index],
					 .flags = pause->is_estimated ? EVENT_ESTIMATED : 0});
}

static void set_recipe(void *context, uint32_t tid, const struct recipe *recipe)
{
	engine_set_recipe(((struct hosted_runtime *)context)->managed->engine, tid, recipe);
}

static void describe(struct hosted_runtime *hosted)
{
	const struct runtime *runtime = hosted->runtime;
	struct process *record = &hosted->process->record;
	hosted->told_version = runtime->version;
	hosted->told_problem = runtime->problem;
	record->runtime = runtime->version ? arena_format(&hosted->process->texts, "%s %s",
							  runtime->ops->name, runtime->version)
					   : runtime->ops->name;
	record->runtime_problem = arena_strdup(&hosted->process->texts, runtime->problem);
	tasks_send_process(hosted->managed->tasks, hosted->process);
}

static void update(struct hosted_runtime *hosted)
{
	struct runtime *runtime = hosted->runtime;
	runtime->ops->update(runtime, clock_now());
	if (runtime->version != hosted->told_version || runtime->problem != hosted->told_problem)
		describe(hosted);
}

static void close_runtime(struct hosted_runtime *hosted)
{
	hosted->runtime->ops->close(hosted->runtime);
	remote_close(&hosted->runtime->memory);
	free(hosted->runtime);
	free(hosted);
}

static void open_runtime(struct managed *managed, struct live_process *process,
			 const struct runtime_ops *ops, const struct mapping_news *news,
			 struct mapped_object *library)
{
	struct hosted_runtime *hosted = must_calloc(1, sizeof(*hosted));
	struct runtime *runtime = process->runtime = must_calloc(1, ops->size);
	struct task_status status = {.uid = UINT32_MAX};
	procfs_read_status(news->tid, &status);
	*hosted = (struct hosted_runtime){{managed->unwinder, library->record.root, status.uid},
					  managed,
					  runtime,
					  process,
					  news->pid,
					  clock_now()};
	*runtime = (struct runtime){ops, generated_host(&hosted->generated),
				    .may_write = managed->may_write, &library->file,
				    library->record.path};
	runtime->host.add_pause = add_pause;
	runtime->host.set_recipe = managed->records_waits ? set_recipe : NULL;
	process->role_of = ops->role_of;
	vector_each(thread, &process->threads)
		tasks_send_thread(managed->tasks, *thread);
	vector_push(&managed->runtimes, hosted);

	int code = remote_open(&runtime->memory, news->tid, managed->may_write);
	if (code == EACCES || code == EPERM)
		runtime->problem = "has only native stacks, as reading its memory takes the right "
				   "to trace it; let attune launch it, or collect with sudo";
	else if (code)
		runtime->problem = "has only native stacks, as it had ended before it could be "
				   "read; try a longer run";
	else if (!object_unwind_table(library) ||
		 !object_bias(library,
			      &(struct mapping){news->start, .file_offset = news->file_offset},
			      &runtime->bias))
		runtime->problem = "has only native stacks, as the file of its runtime could not "
				   "be read; collect with sudo";
	else
		update(hosted);
	runtime->memory.has_ended |= !runtime->bias;
	describe(hosted);
}

void managed_hear_of_mapping(struct managed *managed, const struct mapping_news *news,
			     struct mapped_object *object)
{
	const struct runtime_ops *ops =
		object->record.path ? runtime_of_file(object->record.path) : NULL;
	struct live_process *process =
		ops ? map_get_pointer(&managed->tasks->process_by_pid, news->pid) : NULL;
	if (process && !process->runtime)
		open_runtime(managed, process, ops, news, object);
}

void managed_hear_of_task(struct managed *managed, const struct task_news *news)
{
	const struct live_thread *thread = tasks_find_thread(managed->tasks, news->tid);
	struct runtime *runtime = thread ? thread->process->runtime : NULL;
	if (!runtime || !managed->records_waits ||
	    (news->change != TASK_ENDED && news->change != TASK_EXECUTED))
		return;
	runtime->ops->forget_thread(runtime, news->tid);
	engine_set_recipe(managed->engine, news->tid, NULL);
}

/* One that had ended before the last drain has no samples to come. */
static bool is_done(const struct managed *managed, struct hosted_runtime *hosted)
{
	struct live_process *process =
		map_get_pointer(&managed->tasks->process_by_pid, hosted->pid);
	if (!process || process->runtime != hosted->runtime)
		return true;
	bool was_drained = hosted->has_ended;
	hosted->has_ended = hosted->runtime->memory.has_ended;
	if (was_drained)
		process->runtime = NULL;
	return was_drained;
}

uint64_t managed_update(struct managed *managed)
{
	uint64_t now = clock_now(), next = UINT64_MAX;
	size_t kept = 0;
	vector_each(item, &managed->runtimes) {
		struct hosted_runtime *hosted = *item;
		if (is_done(managed, hosted)) {
			close_runtime(hosted);
			continue;
		}
		managed->runtimes.items[kept++] = hosted;
		if (!hosted->has_ended)
			update(hosted);
		uint64_t period =
			MAX((now - hosted->found_at) / DRAINS_PER_LIFE, (uint64_t)SHORTEST_PERIOD);
		period = MIN(period, (uint64_t)LONGEST_PERIOD);
		next = MIN(next, now + period);
	}
	managed->runtimes.count = kept;
	return next;
}

void managed_deinit(struct managed *managed)
{
	vector_each(hosted, &managed->runtimes)
		close_runtime(*hosted);
	vector_free(&managed->runtimes);
	vector_free(&managed->pause_subjects);
	interner_deinit(&managed->pause_names);
}
