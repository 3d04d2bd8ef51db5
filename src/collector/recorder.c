#include "collector/recorder.h"

#include "base/clock.h"

/* A wait that lasts longer is written in pieces. */
enum {
	FLUSH_PERIOD = 400 * NS_PER_MS
};

/* 32 MB of them. A compiler never runs out of new ones. */
enum {
	MOST_REMEMBERED_STACKS = 1 << 20
};

/* Its interrupt takes longer, and the bits below are noise that would be a fifth of a result. */
static uint64_t rounded_time(const struct snapshot *sample)
{
	return sample->time | 1023;
}

static void record_snapshot(void *context, const struct snapshot *snapshot)
{
	struct recorder *recorder = context;
	if (snapshot->event && !event_log_wants(&recorder->events, snapshot))
		return;
	if (recorder->records_waits && !snapshot->event) {
		affinity_hear_of_sample(&recorder->affinity, snapshot->tid);
		accountant_hear_of_sample(&recorder->accountant, snapshot);
		return;
	}
	struct live_thread *thread = tasks_thread_of_event(&recorder->tasks, snapshot->pid,
							   snapshot->tid, snapshot->time);
	struct event event = {
		.time = rounded_time(snapshot),
		.value = snapshot->weight,
		.thread = thread->record.id,
		.stack = unwinder_stack_of(&recorder->unwinder, thread, snapshot),
		.cpu = snapshot->cpu,
	};
	if (snapshot->event)
		event_log_add_sample(&recorder->events, thread->process, snapshot, event);
	else
		journal_add_event(&recorder->journal, JOURNAL_CPU_TIME, event);
}

static void record_task(void *context, const struct task_news *news)
{
	struct recorder *recorder = context;
	managed_hear_of_task(&recorder->managed, news);
	if (recorder->records_waits)
		accountant_hear_of_task(&recorder->accountant, news);
	else
		tasks_apply(&recorder->tasks, news);
	if (news->change == TASK_STARTED && news->pid == news->tid)
		managed_hear_of_fork(&recorder->managed, news);
}

static void record_mapping(void *context, const struct mapping_news *news)
{
	struct recorder *recorder = context;
	struct live_process *process = tasks_find_process(&recorder->tasks, news->pid);
	if (process && recorder->events.has_addresses)
		data_objects_hear_of_mapping(&recorder->events.data, process, news);
	if (news->is_of_data)
		return;
	struct mapped_object *object = objects_of_mapping(&recorder->unwinder.objects, news);
	tasks_add_mapping(&recorder->tasks, news, object);
	managed_hear_of_mapping(&recorder->managed, news, object);
	sweeper_visit(&recorder->sweeper, &recorder->unwinder);
}

static void record_switch(void *context, const struct switch_news *news)
{
	accountant_hear_of_switch(&((struct recorder *)context)->accountant, news);
}

static void record_sighting(void *context, const struct sighting *sighting)
{
	struct recorder *recorder = context;
	const struct snapshot *snapshot = &sighting->snapshot;
	if (recorder->io.journal)
		io_log_add(&recorder->io,
			   tasks_thread_of_event(&recorder->tasks, snapshot->pid, snapshot->tid,
						 snapshot->time),
			   sighting);
	else
		accountant_hear_of_sighting(&recorder->accountant, sighting);
}

struct engine_sink recorder_sink(struct recorder *recorder)
{
	return (struct engine_sink){recorder,	    record_snapshot, record_task,
				    record_mapping, record_switch,   record_sighting};
}

void recorder_init(struct recorder *recorder, struct capture_writer *writer)
{
	*recorder = (struct recorder){
		.journal.writer = writer,
		.tasks.writer = writer,
		.unwinder = {&recorder->tasks, .stacks.writer = writer},
		.managed = {&recorder->journal, &recorder->tasks, &recorder->unwinder}};
	journal_declare(&recorder->journal, JOURNAL_CPU_TIME);
}

void recorder_follow(struct recorder *recorder, struct engine *engine, const struct plan *plan)
{
	static const char *const details[] = {[DETAIL_SAMPLED] = SWITCHES_SAMPLED,
					      [DETAIL_TIMES] = SWITCHES_EXACT,
					      [DETAIL_WAKERS] = SWITCHES_WITH_WAKERS};
	recorder->managed.engine = engine;
	recorder->managed.may_write = plan->wants_precise_lines;
	recorder->records_waits = recorder->managed.records_waits = plan->records_waits;
	recorder->sweeper.retires = plan->agent_job <= JOB_OF_ANNOTATIONS;
	/* Waits and sums are told apart by the ids of their stacks. */
	if (!plan->records_waits && plan->agent_job <= JOB_OF_ANNOTATIONS)
		recorder->unwinder.stacks.ids.most_remembered = MOST_REMEMBERED_STACKS;
	if (!engine->events)
		event_log_give_up(&recorder->events, engine->ops->name);
	if (plan->records_io && !recorder->io.journal)
		io_log_init(&recorder->io, &recorder->journal, &recorder->unwinder);
	if (!plan->records_waits)
		return;
	if (recorder->accountant.engine)
		recorder->accountant.engine = engine;
	else
		accountant_init(&recorder->accountant, engine, &recorder->journal, &recorder->tasks,
				&recorder->unwinder);
	lookout_deinit(&recorder->lookout);
	lookout_init(&recorder->lookout, &recorder->accountant, engine, plan);
	capture_write_text(recorder->journal.writer, FACT_switches,
			   details[engine->ops->switch_detail]);
}

void recorder_deinit(struct recorder *recorder)
{
	managed_deinit(&recorder->managed);
	event_log_deinit(&recorder->events);
	io_log_deinit(&recorder->io);
	lookout_deinit(&recorder->lookout);
	accountant_deinit(&recorder->accountant);
	tasks_deinit(&recorder->tasks);
	unwinder_deinit(&recorder->unwinder);
}

void recorder_add_marker(struct recorder *recorder, const char *name, uint64_t time)
{
	subject_id subject =
		journal_add_subject(&recorder->journal, (struct subject){0, "mark", name});
	journal_add_event(&recorder->journal, JOURNAL_MARKS,
			  (struct event){.time = time, .subject = subject});
}

void recorder_add_pause(struct recorder *recorder, uint64_t start, uint64_t end)
{
	journal_add_event(&recorder->journal, JOURNAL_PAUSES,
			  (struct event){.time = start, .duration = end - start});
}

void recorder_set_paused(struct recorder *recorder, bool is_paused, uint64_t now)
{
	struct managed *managed = &recorder->managed;
	if (!is_paused)
		managed->resumed_at = now;
	managed->paused_at = is_paused ? MIN(managed->paused_at, now) : UINT64_MAX;
	if (!recorder->records_waits || is_paused == !recorder->accountant.resumed_at)
		return;
	accountant_set_paused(&recorder->accountant, is_paused, now);
	recorder->flushed_until = now;
}

uint64_t recorder_look_around(struct recorder *recorder)
{
	return recorder->records_waits ? lookout_look(&recorder->lookout) : UINT64_MAX;
}

void recorder_write_progress(struct recorder *recorder, uint64_t now)
{
	struct capture_writer *writer = recorder->journal.writer;
	capture_write_number(writer, FACT_guessed_samples, recorder->unwinder.guessed_samples);
	event_log_write_progress(&recorder->events);
	sweeper_visit(&recorder->sweeper, &recorder->unwinder);
	if (recorder->io.journal) {
		io_log_flush(&recorder->io);
		capture_write_number(writer, FACT_estimated_io_calls, recorder->io.estimated_calls);
	}
	if (!recorder->records_waits)
		return;
	if (recorder->accountant.resumed_at &&
	    now >= recorder->flushed_until + 2 * (uint64_t)FLUSH_PERIOD) {
		recorder->flushed_until = now - FLUSH_PERIOD;
		accountant_flush(&recorder->accountant, recorder->flushed_until);
	}
	capture_write_number(writer, FACT_refused_waits, recorder->lookout.prober.refusals);
	capture_write_number(writer, FACT_waits_until, recorder->flushed_until);
	capture_write_number(writer, FACT_usable_cpus, CPU_COUNT(&recorder->affinity.allowed));
}
