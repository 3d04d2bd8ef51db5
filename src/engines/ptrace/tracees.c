#include "engines/ptrace/tracees.h"

#include "base/clock.h"
#include "base/memory.h"

enum {
	/* Reading a process's mappings again takes at most one part in so many of our time. */
	MAPPINGS_REST = 100
};

static void tell(struct tracees *tracees, const struct tracee *tracee, enum task_change change)
{
	AUTO(buffer) struct buffer name = {0};
	struct task_news news = {change, clock_now(), tracee->process->pid, tracee->tid,
				 tracee->status.parent_pid};
	if (change != TASK_ENDED && change != TASK_STARTED)
		news.name = procfs_read_name(tracee->tid, &name);
	if (!tracee->process->awaits_exec)
		tracees->sink.task(tracees->sink.context, &news);
}

struct tracee *tracees_add(struct tracees *tracees, uint32_t tid, enum task_change change)
{
	struct task_status status;
	if (!procfs_read_status(tid, &status))
		return NULL;
	struct traced_process *process = map_get_pointer(&tracees->process_by_pid, status.pid);
	if (!process) {
		process = must_calloc(1, sizeof(*process));
		process->pid = status.pid;
		map_put_pointer(&tracees->process_by_pid, status.pid, process);
	}
	process->thread_count++;
	struct tracee *tracee = must_calloc(1, sizeof(*tracee));
	*tracee = (struct tracee){tid, process, tracees->all.count, .status = status};
	vector_push(&tracees->all, tracee);
	map_put_pointer(&tracees->by_tid, tid, tracee);
	tell(tracees, tracee, change);
	return tracee;
}

void tracees_claim(struct tracees *tracees, const struct tracee *creator, uint32_t tid)
{
	struct task_status status;
	const struct tracee *child = tracees_find(tracees, tid);
	if (!child && procfs_read_status(tid, &status) && (pid_t)status.tracer == gettid())
		child = tracees_add(tracees, tid, TASK_STARTED);
	if (child)
		tracees->sink.task(tracees->sink.context,
				   &(struct task_news){TASK_CLAIMED, clock_now(),
						       child->process->pid, tid,
						       .parent_tid = creator->tid});
}

static void forget(struct tracees *tracees, struct tracee *tracee)
{
	struct tracee *last = tracees->all.items[--tracees->all.count];
	tracees->all.items[tracee->index] = last;
	last->index = tracee->index;
	map_remove(&tracees->by_tid, tracee->tid);
	struct traced_process *process = tracee->process;
	if (!--process->thread_count) {
		map_remove(&tracees->process_by_pid, process->pid);
		vector_free(&process->mappings);
		free(process);
	}
	free(tracee);
}

void tracees_remove(struct tracees *tracees, struct tracee *tracee)
{
	tell(tracees, tracee, TASK_ENDED);
	forget(tracees, tracee);
}

void tracees_apply_exec(struct tracees *tracees, struct tracee *tracee)
{
	struct traced_process *process = tracee->process;
	for (size_t i = tracees->all.count; i-- > 0 && process->thread_count > 1;)
		if (tracees->all.items[i]->process == process && tracees->all.items[i] != tracee)
			forget(tracees, tracees->all.items[i]);
	map_remove(&tracees->by_tid, tracee->tid);
	tracee->tid = process->pid;
	map_put_pointer(&tracees->by_tid, tracee->tid, tracee);
	vector_free(&process->mappings);
	*process = (struct traced_process){process->pid, 1};
	tell(tracees, tracee, TASK_EXECUTED);
}

void tracees_refresh_name(struct tracees *tracees, struct tracee *tracee)
{
	if (strcmp(tracee->told_name, tracee->status.name) != 0)
		tell(tracees, tracee, TASK_RENAMED);
	memcpy(tracee->told_name, tracee->status.name, sizeof(tracee->told_name));
}

struct comparison {
	const struct engine_sink *sink;
	const known_mapping_list *before;
	known_mapping_list now;
};

static void pass_if_new(void *context, const struct mapping_news *news)
{
	struct comparison *comparison = context;
	struct known_mapping mapping = {news->start.v, news->size, news->file_offset, news->inode};
	const struct known_mapping *old = vector_floor(comparison->before, start, mapping.start);
	if (!old || memcmp(old, &mapping, sizeof(mapping)) != 0)
		comparison->sink->mapping(comparison->sink->context, news);
	vector_push(&comparison->now, mapping);
}

void tracees_refresh_mappings(struct tracees *tracees, const struct tracee *tracee)
{
	struct traced_process *process = tracee->process;
	struct comparison comparison = {&tracees->sink, &process->mappings};
	uint64_t start = clock_now();
	process->main_stack_end =
		procfs_report_mappings(process->pid, tracee->tid,
				       &(struct engine_sink){&comparison, .mapping = pass_if_new});
	vector_free(&process->mappings);
	process->mappings = comparison.now;
	process->code_size = tracee->status.code_size;
	process->mappings_due = start + MIN((clock_now() - start) * MAPPINGS_REST, NS_PER_SECOND);
}

bool traced_process_maps(const struct traced_process *process, uint64_t address)
{
	const struct known_mapping *mapping = vector_floor(&process->mappings, start, address);
	return mapping && address - mapping->start < mapping->size;
}

void tracees_deinit(struct tracees *tracees)
{
	while (tracees->all.count)
		forget(tracees, *vector_last(&tracees->all));
	vector_free(&tracees->all);
	map_deinit(&tracees->by_tid);
	map_deinit(&tracees->process_by_pid);
}
