#include "collector/hosted_runtime.h"

#include "collector/assemblies.h"
#include "collector/own_ids.h"

/* Past these, locks are told apart only by where they are waited for. */
enum {
	MOST_LOCKS = 4096
};

/* NULL if the collection was paused then. */
static const struct live_process *process_during(const struct hosted_runtime *hosted,
						 uint64_t start, uint64_t end)
{
	return end >= hosted->managed->resumed_at && start < hosted->managed->paused_at
		       ? hosted_process(hosted)
		       : NULL;
}

static void add_pause(void *context, const struct gc_pause *pause)
{
	struct hosted_runtime *hosted = context;
	struct managed *managed = hosted->managed;
	const struct live_process *process =
		process_during(hosted, pause->start, pause->start + pause->duration);
	if (!process)
		return;
	subject_id subject = subjects_intern(&managed->pause_subjects, managed->journal,
					     (struct subject){0, "gc_pause", pause->name});
	const struct live_thread *thread = tasks_thread_of_event(
		managed->tasks, hosted->pid, process->threads.items[0]->record.tid, pause->start);
	journal_add_event(managed->journal, JOURNAL_GC_PAUSES,
			  (struct event){.time = pause->start,
					 .duration = pause->duration,
					 .thread = thread->record.id,
					 .subject = subject,
					 .flags = pause->is_estimated ? EVENT_ESTIMATED : 0});
}

/* 0 for one that has had no event. */
static thread_id thread_by_own_id(struct hosted_runtime *hosted, const struct live_process *process,
				  uint32_t own_tid)
{
	const struct live_thread *thread = tasks_find_thread(
		hosted->managed->tasks, own_ids_translate(&hosted->own_ids, process, own_tid));
	return thread && thread->process == process ? thread->record.id : 0;
}

static subject_id subject_of_lock(struct hosted_runtime *hosted, uint64_t lock)
{
	if (!map_get(&hosted->subject_by_lock, lock) && hosted->subject_by_lock.count >= MOST_LOCKS)
		lock = 0;
	if (!map_get(&hosted->subject_by_lock, lock))
		map_put(&hosted->subject_by_lock, lock,
			journal_add_subject(hosted->managed->journal,
					    (struct subject){.kind = SUBJECT_SYNC_OBJECT,
							     .sync_kind = SYNC_MONITOR,
							     .identity = lock}));
	return map_get(&hosted->subject_by_lock, lock);
}

static void add_span(void *context, const struct thread_span *span)
{
	struct hosted_runtime *hosted = context;
	const struct live_process *process = process_during(hosted, span->start, span->end);
	struct event event = {span->start, span->end - span->start, span->role,
			      .thread = process ? thread_by_own_id(hosted, process, span->tid) : 0};
	if (!event.thread ||
	    (span->role == THREAD_OF_APPLICATION && !hosted->managed->records_waits))
		return;
	if (span->is_our_doing) {
		event.subject = journal_add_subject(
			hosted->managed->journal,
			(struct subject){.kind = SUBJECT_SYNC_OBJECT, .sync_kind = SYNC_PROFILER});
	} else if (span->role == THREAD_OF_APPLICATION) {
		event.subject = subject_of_lock(hosted, span->lock);
		event.peer = thread_by_own_id(hosted, process, span->holder_tid);
		event.flags = (span->is_unfinished ? EVENT_UNFINISHED : 0) |
			      (span->is_deadlocked ? EVENT_DEADLOCKED : 0);
	}
	journal_add_event(hosted->managed->journal,
			  event.subject ? JOURNAL_LOCK_WAITS : JOURNAL_ROLES, event);
}

static object_id find_assembly(void *context, const char *path, struct bytes guid)
{
	const struct hosted_runtime *hosted = context;
	const struct live_process *process = hosted_process(hosted);
	const struct mapped_object *assembly = assemblies_find(
		&hosted->managed->unwinder->objects,
		&(struct assembly_clue){hosted->pid,
					process ? &process->space : &(struct address_space){0},
					path, guid});
	return assembly ? assembly->local_id : 0;
}

static void set_recipe(void *context, uint32_t tid, const struct recipe *recipe)
{
	engine_set_recipe(((struct hosted_runtime *)context)->managed->engine, tid, recipe);
}

static void set_script(void *context, struct script_recipe recipe)
{
	struct hosted_runtime *hosted = context;
	struct managed *managed = hosted->managed;
	if (!managed->engine->ops->reads_scripts) {
		managed->unread_language = hosted->runtime->ops->name;
		return;
	}
	recipe.serial = hosted->runtime->script_serial = ++managed->script_serials;
	engine_set_script(managed->engine, hosted->pid, &recipe);
}

void hosted_forget_script(const struct hosted_runtime *hosted)
{
	struct engine *engine = hosted->managed->engine;
	struct script_recipe recipe;
	/* After an exec, the process may have another runtime already. */
	if (hosted->runtime->script_serial &&
	    script_book_get(&engine->scripts, hosted->pid, &recipe) &&
	    recipe.serial == hosted->runtime->script_serial)
		engine_set_script(engine, hosted->pid, NULL);
}

static struct code_description *take_description(void *context, uint64_t identity)
{
	return script_book_take(&((struct hosted_runtime *)context)->managed->engine->scripts,
				identity);
}

struct runtime_host hosted_runtime_host(struct hosted_runtime *hosted)
{
	struct runtime_host host = generated_host(&hosted->generated);
	host.add_pause = add_pause;
	host.add_span = add_span;
	host.find_assembly = find_assembly;
	host.set_recipe = set_recipe;
	host.set_script = set_script;
	host.take_description = take_description;
	return host;
}
