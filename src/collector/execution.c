#include "collector/execution.h"

#include <sys/prctl.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "collector/finder.h"
#include "collector/handover.h"
#include "collector/machine.h"
#include "engines/pmu/trial.h"

enum {
	COLLECTOR_NICENESS = -10
};

void execution_deinit(struct execution *execution)
{
	hub_deinit(&execution->hub);
	recorder_deinit(&execution->recorder);
	monitor_deinit(&execution->monitor);
	engine_close(execution->engine);
	event_set_deinit(&execution->events);
	root_deinit(&execution->root);
	arena_deinit(&execution->arena);
}

static uint64_t paused_time_at(const struct execution *execution, uint64_t now)
{
	return execution->paused_time +
	       (execution->paused_since ? now - execution->paused_since : 0);
}

static void drain_engine(void *context)
{
	struct execution *execution = context;
	struct engine_sink sink = recorder_sink(&execution->recorder);
	execution->engine->ops->drain(execution->engine, &sink);
}

void execution_set_paused(struct execution *execution, bool is_paused)
{
	execution->resume_time = UINT64_MAX;
	if (execution->end_reason || execution->is_paused_for_good ||
	    is_paused == (execution->paused_since != 0))
		return;
	uint64_t now = clock_now();
	execution->engine->ops->set_paused(execution->engine, is_paused);
	if (is_paused) {
		drain_engine(execution);
		now = clock_now();
	} else {
		recorder_add_pause(&execution->recorder, execution->paused_since, now);
	}
	recorder_set_paused(&execution->recorder, is_paused, now);
	monitor_set_paused(&execution->monitor, is_paused);
	hub_set_paused(&execution->hub, is_paused);
	execution->paused_time = paused_time_at(execution, now);
	execution->paused_since = is_paused ? now : 0;
	recorder_add_marker(&execution->recorder, is_paused ? "pause" : "resume", now);
}

static void obey_program(void *context, enum agent_question question)
{
	struct execution *execution = context;
	execution_set_paused(execution, question != ASK_RESUME);
	if (question == ASK_DETACH && !execution->is_paused_for_good)
		capture_write_number(execution->writer, FACT_detach_time, clock_now());
	execution->is_paused_for_good |= question == ASK_DETACH;
}

void execution_write_progress(struct execution *execution, uint64_t now)
{
	struct capture_writer *writer = execution->writer;
	const struct engine_losses *losses = &execution->engine->losses;
	recorder_write_progress(&execution->recorder, now);
	hub_write_progress(&execution->hub);
	capture_write_number(writer, FACT_lost_samples,
			     execution->lost_before + losses->lost_samples);
	capture_write_number(writer, FACT_lost_records, losses->lost_records);
	capture_write_number(writer, FACT_throttled_samples, losses->throttled_samples);
	capture_write_number(writer, FACT_thinned_samples, losses->thinned_samples);
	capture_write_number(writer, FACT_refused_processes, losses->refused_processes);
	capture_write_number(writer, FACT_shortened_writes, losses->shortened_writes);
	capture_write_number(writer,
			     execution->plan.records_io ? FACT_lost_io_calls : FACT_lost_switches,
			     losses->lost_switches);
	capture_write_number(writer, FACT_paused, execution->paused_since != 0);
	capture_write_number(writer, FACT_paused_time, paused_time_at(execution, now));
	capture_write_number(writer, FACT_end_time, now);
}

static void keep_plan(struct execution *execution, struct plan plan)
{
	struct arena *arena = &execution->arena;
	array_each(list, ((struct bytes *const[]){&plan.command, &plan.events, &plan.traced_modules,
						  &plan.traced_functions, &plan.skipped_functions}))
		**list = arena_copy_bytes(arena, **list);
	plan.engine = arena_strdup(arena, plan.engine);
	plan.process_name = arena_strdup(arena, plan.process_name);
	plan.cgroup = arena_strdup(arena, plan.cgroup);
	execution->plan = plan;
}

/* Describes the engine, and has the recorder follow it. */
static void take_on_engine(struct execution *execution)
{
	struct capture_writer *writer = execution->writer;
	struct engine *engine = execution->engine;
	capture_write_text(writer, FACT_engine, engine->ops->name);
	capture_write_number(writer, FACT_interval, engine->interval);
	const struct fact texts[] = {{fact_name(FACT_kernel_refusal), engine->kernel_refusal},
				     {fact_name(FACT_engine_refusals), engine->refusals},
				     {fact_name(FACT_engine_caveat), engine->ops->caveat}};
	array_each(fact, texts)
		if (fact->text)
			capture_write(writer, &(struct record){RECORD_FACT, .fact = *fact});
	recorder_follow(&execution->recorder, engine, &execution->plan);
	drain_engine(execution);
}

/* The new engine finds the processes as an attach would, so each is recorded a second time. */
static void hand_over(struct execution *execution)
{
	struct engine *old = execution->engine;
	struct engine *engine = handover_prepare(old, &execution->plan, &execution->recorder);
	execution->has_tried_handover = true;
	if (!engine)
		return;
	struct engine_sink sink = recorder_sink(&execution->recorder);
	old->ops->stop(old, &sink);
	recorder_set_paused(&execution->recorder, true, clock_now());
	managed_finish(&execution->recorder.managed);
	execution->lost_before = old->losses.lost_samples;
	engine->losses.lost_records = old->losses.lost_records;
	engine->losses.throttled_samples = old->losses.throttled_samples;
	if (old->kernel_refusal)
		capture_write_text(execution->writer, FACT_kernel_refusal, "");
	execution->engine = engine;
	take_on_engine(execution);
	bool is_paused = execution->paused_since != 0;
	engine->ops->set_paused(engine, is_paused);
	recorder_set_paused(&execution->recorder, is_paused, clock_now());
	engine_close(old);
}

static void describe_run(struct execution *execution)
{
	struct capture_writer *writer = execution->writer;
	const struct engine *engine = execution->engine;
	machine_write_facts(writer);
	if (execution->plan.is_one_of_many)
		machine_write_clock_offset(writer);
	capture_write_text(writer, FACT_target, scope_name(engine->scope.kind));
	capture_write_number(writer, FACT_interval_requested, execution->plan.interval);
	if (execution->plan.cgroup)
		capture_write_text(writer, FACT_cgroup, execution->plan.cgroup);
	capture_write_number(writer, FACT_root_pid, engine->scope.pid);
	if (engine->scope.kind == SCOPE_ATTACH) {
		capture_write_number(writer, FACT_target_pid, engine->scope.pid);
		capture_write_text(writer, FACT_command,
				   describe_process(engine->scope.pid, &execution->arena));
	}
}

struct error *execution_start(struct execution *execution, const struct plan *wanted,
			      const struct inherited_signals *inherited)
{
	keep_plan(execution, *wanted);
	const struct plan *plan = &execution->plan;
	struct scope scope;
	TRY(find_scope(plan, &execution->arena, &scope));
	TRY(event_set_prepare(&execution->events, plan));
	TRY(hub_open(&execution->hub, plan, &execution->recorder,
		     (struct hub_owner){execution, drain_engine, obey_program}));
	TRY(root_init(&execution->root, plan->command, inherited, &scope.pid));
	if (plan->is_remote)
		root_give_own_group(&execution->root);

	/* From here on, nothing that we change in ourselves reaches the program. */
	file_raise_open_limit();
	signal(SIGXFSZ, SIG_IGN);
	/* A job that is stopped must not take us along: a tracee or a runtime would wait for us. */
	setpgid(0, 0);
	/* Where it is allowed: a collector that waits for a CPU lets its rings overflow. */
	setpriority(PRIO_PROCESS, 0, MIN(getpriority(PRIO_PROCESS, 0), (int)COLLECTOR_NICENESS));
	/* A timer with slack fires together with the target's, so looks would favour what follows
	 * those. */
	prctl(PR_SET_TIMERSLACK, 1);
	TRY(engine_open(plan, &scope, plan->monitoring ? NULL : &execution->events,
			&execution->engine));
	struct engine *engine = execution->engine;
	describe_run(execution);
	struct recorder *recorder = &execution->recorder;
	recorder_init(recorder, execution->writer);
	TRY(monitor_init(&execution->monitor, plan, &scope, &execution->events, &recorder->journal,
			 &recorder->tasks));
	event_log_init(&recorder->events, &execution->events, !plan->monitoring, &recorder->journal,
		       &recorder->unwinder.stacks);
	take_on_engine(execution);

	uint64_t now = execution->start_time = clock_now();
	execution->resume_time = plan->resume_after ? now + plan->resume_after : UINT64_MAX;
	execution->paused_since = plan->starts_paused ? now : 0;
	engine->ops->set_paused(engine, plan->starts_paused);
	recorder_set_paused(&execution->recorder, plan->starts_paused, now);
	monitor_set_paused(&execution->monitor, plan->starts_paused);
	root_begin(&execution->root);
	if (execution->root.launch.pid)
		TRY(hub_release(&execution->hub, &execution->root.launch, now));
	capture_write_number(execution->writer, FACT_start_time, now);
	return NULL;
}

uint64_t execution_update(struct execution *execution)
{
	uint64_t next_update = managed_update(&execution->recorder.managed);
	drain_engine(execution);
	if (execution->recorder.managed.unread_language && !execution->has_tried_handover)
		hand_over(execution);
	uint64_t next_round = hub_update(&execution->hub);
	execution->drain_time = clock_now();
	uint64_t next_look = recorder_look_around(&execution->recorder);
	uint64_t next_reading = monitor_update(&execution->monitor);
	uint64_t next = MIN(next_update, next_round);
	next = MIN(next, next_look);
	return MIN(next, next_reading);
}

uint64_t execution_stop(struct execution *execution)
{
	struct engine_sink sink = recorder_sink(&execution->recorder);
	managed_update(&execution->recorder.managed);
	execution->engine->ops->stop(execution->engine, &sink);
	hub_finish(&execution->hub);
	monitor_set_paused(&execution->monitor, true);
	uint64_t now = clock_now();
	recorder_set_paused(&execution->recorder, true, now);
	if (execution->paused_since)
		recorder_add_pause(&execution->recorder, execution->paused_since, now);
	return now;
}

void execution_write_outcome(struct execution *execution)
{
	struct capture_writer *writer = execution->writer;
	struct root *root = &execution->root;
	bool is_whole_system = execution->plan.scope == SCOPE_SYSTEM;
	capture_write_text(writer, FACT_end_reason, execution->end_reason);
	uint64_t cpu_time;
	if (root_cpu_time(root, &cpu_time) && !is_whole_system &&
	    !paused_time_at(execution, clock_now()))
		capture_write_number(writer, FACT_accounted_cpu_time, cpu_time);
	if (root_has_ended(root) && !is_whole_system)
		capture_write_number(
			writer, FACT_children_left,
			tasks_count_live_processes(&execution->recorder.tasks, root->pid));
	if (root->launch.has_ended)
		capture_write_number(writer, FACT_exit_status, root->launch.exit_status);
}
