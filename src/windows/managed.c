#include "windows/managed.h"

#include "base/clock.h"
#include "base/text.h"
#include "runtimes/dotnet/dotnet.h"
#include "windows/thread.h"

static struct recorder *recorder_of(void *process)
{
	return ((struct live_process *)process)->recorder;
}

static object_id add_code(void *process, const struct code_object *code)
{
	return recorder_add_object(recorder_of(process), *code);
}

static void describe_code(void *process, object_id id, const struct code_object *code)
{
	struct code_object record = *code;
	record.id = id;
	record.path = with_forward_slashes(arena_strdup(&recorder_of(process)->arena, code->path));
	record.il_map.size = code->il_map.size < CAPTURE_RECORD_LIMIT / 2 ? code->il_map.size : 0;
	capture_write_object(recorder_of(process)->journal.writer, &record, -1);
}

static void add_listing(void *process, object_id code, const struct code_listing *listing)
{
	capture_write_listing(recorder_of(process)->journal.writer, code, listing);
}

/* One that was loaded from bytes has only a name. */
static object_id find_assembly(void *process, const char *path, struct bytes guid)
{
	(void)guid;
	AUTO(arena) struct arena arena = {0};
	return strchr(path, '\\') ? image_at_path(recorder_of(process),
						  path_of_wide(&arena, wide_of_text(&arena, path)))
					    ->assembly
				  : 0;
}

static void add_pause(void *context, const struct gc_pause *pause)
{
	struct live_process *process = context;
	if (process->is_paused || !process->threads.count)
		return;
	subject_id subject = recorder_intern_subject(process->recorder,
						     (struct subject){0, "gc_pause", pause->name});
	journal_add_event(&process->recorder->journal, JOURNAL_GC_PAUSES,
			  (struct event){pause->start, pause->duration, .subject = subject,
					 .thread = process->threads.items[0]->record.id});
}

static void add_span(void *context, const struct thread_span *span)
{
	struct live_process *process = context;
	vector_each(thread, &process->threads)
		if ((*thread)->record.tid == span->tid && span->role != THREAD_OF_APPLICATION &&
		    !process->is_paused)
			journal_add_event(&process->recorder->journal, JOURNAL_ROLES,
					  (struct event){span->start, span->end - span->start,
							 span->role,
							 .thread = (*thread)->record.id});
}

void managed_hear_of_module(struct live_process *process, const struct module *module)
{
	if (process->runtime || !dotnet_ops.recognises(module->image->path, -1))
		return;
	process->runtime = must_calloc(1, dotnet_ops.size);
	*process->runtime =
		(struct runtime){&dotnet_ops,
				 {process, add_code, .add_listing = add_listing,
				  .add_pause = add_pause, .describe_code = describe_code,
				  .find_assembly = find_assembly, .add_span = add_span},
				 {HandleToLong(process->handle)},
				 process->record.pid,
				 .is_sampled = true,
				 .library_path = module->image->path,
				 .bias = module->base};
}

static void tell_of_runtime(struct live_process *process)
{
	const struct runtime *runtime = process->runtime;
	if (process->record.runtime && runtime->problem == process->record.runtime_problem)
		return;
	process->record.runtime = arena_format(&process->arena, "%s%s%s", runtime->ops->name,
					       runtime->version ? " " : "", runtime->version ?: "");
	process->record.runtime_problem = runtime->problem;
	process_announce(process);
}

void managed_update(struct live_process *process)
{
	if (!process->runtime)
		return;
	process->runtime->ops->update(process->runtime, clock_now());
	tell_of_runtime(process);
}

/* Where the memory around it starts that can be run and is of no file; 0 if it is not such. */
static uint64_t floor_of_code(HANDLE process, uint64_t page)
{
	enum {
		FARTHEST = 64 * PAGE_SIZE
	};
	const DWORD executable = PAGE_EXECUTE | PAGE_EXECUTE_READ | PAGE_EXECUTE_READWRITE;
	MEMORY_BASIC_INFORMATION region;
	uint64_t floor = 0;
	for (uint64_t at = page;
	     page - at < FARTHEST && VirtualQueryEx(process, (void *)at, &region, sizeof(region)) &&
	     (region.Protect & executable) && region.Type != MEM_IMAGE;
	     at -= PAGE_SIZE)
		floor = at;
	return floor;
}

struct code_site managed_locate(struct live_process *process, uint64_t address, bool is_exact)
{
	if (!process->record.runtime)
		return (struct code_site){0};
	uint64_t page = address - address % PAGE_SIZE;
	uint64_t floor =
		map_get(&process->floor_by_page, page) ?: floor_of_code(process->handle, page);
	if (!floor)
		return (struct code_site){0};
	map_put(&process->floor_by_page, page, floor);
	return process->runtime->ops->locate(process->runtime, &(struct snapshot){clock_now()},
					     (struct run_addr){address}, is_exact,
					     (struct run_addr){floor});
}

void managed_finish(struct live_process *process)
{
	struct runtime *runtime = process->runtime;
	if (!runtime)
		return;
	runtime->ops->wind_down(runtime);
	runtime->ops->finish(runtime);
	tell_of_runtime(process);
	runtime->ops->close(runtime);
	free(runtime);
	process->runtime = NULL;
}
