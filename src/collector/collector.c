#include "collector/collector.h"

#include <errno.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/reader.h"
#include "collector/agents/hub.h"
#include "collector/finder.h"
#include "collector/handover.h"
#include "collector/machine.h"
#include "collector/monitor.h"
#include "collector/probe.h"
#include "collector/recorder.h"
#include "collector/root.h"
#include "engines/pmu/trial.h"

enum {
	DRAIN_PERIOD = 100 * NS_PER_MS,
	SHORTEST_DRAIN_PERIOD = NS_PER_MS,
	SEND_PERIOD = 100 * NS_PER_MS,
	TERMINATION_GRACE = 2 * NS_PER_SECOND,
	/* How much may wait in memory for a host that is not reading, before samples are lost. */
	LARGEST_BACKLOG = 64 << 20,
	COLLECTOR_NICENESS = -10,
};

enum {
	WAKEUP_HOST,
	WAKEUP_ROOT,
	WAKEUP_AGENTS,
	FIRST_ENGINE_WAKEUP
};

struct collection {
	int socket;
	struct capture_reader requests;
	struct capture_writer writer;
	struct arena arena;
	struct plan plan;
	struct root root;
	struct engine *engine;
	uint64_t lost_before; /* samples, by an engine that it has taken over from */
	bool has_tried_handover;
	struct event_set events;
	struct recorder recorder;
	struct monitor monitor;
	struct hub hub;
	VECTOR(struct pollfd) wakeups;
	uint64_t start_time, progress_time, resume_time;
	uint64_t paused_since, paused_time;
	const char *end_reason;
	bool ends_program;
	bool is_paused_for_good;
};

static void collection_deinit(struct collection *collection)
{
	hub_deinit(&collection->hub);
	recorder_deinit(&collection->recorder);
	monitor_deinit(&collection->monitor);
	engine_close(collection->engine);
	event_set_deinit(&collection->events);
	root_deinit(&collection->root);
	vector_free(&collection->wakeups);
	capture_reader_deinit(&collection->requests);
	capture_writer_deinit(&collection->writer);
	arena_deinit(&collection->arena);
}

/*
 * A terminal signals the whole process group. What that means is for the host to decide, and a
 * collector that was suspended would hold up the threads that it traces.
 */
static void take_over_signals(struct inherited_signals *inherited)
{
	sigset_t blocked;
	sigemptyset(&blocked);
	array_each(number, ((const int[]){SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1,
					  SIGUSR2, SIGTSTP, SIGTTIN, SIGTTOU}))
		sigaddset(&blocked, *number);
	sigprocmask(SIG_BLOCK, &blocked, &inherited->mask);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->on_child);
}

static uint64_t paused_time_at(const struct collection *collection, uint64_t now)
{
	return collection->paused_time +
	       (collection->paused_since ? now - collection->paused_since : 0);
}

static void set_paused(struct collection *collection, bool is_paused)
{
	collection->resume_time = UINT64_MAX;
	if (collection->end_reason || collection->is_paused_for_good ||
	    is_paused == (collection->paused_since != 0))
		return;
	uint64_t now = clock_now();
	struct engine_sink sink = recorder_sink(&collection->recorder);
	collection->engine->ops->set_paused(collection->engine, is_paused);
	if (is_paused) {
		collection->engine->ops->drain(collection->engine, &sink);
		now = clock_now();
	} else {
		recorder_add_pause(&collection->recorder, collection->paused_since, now);
	}
	recorder_set_paused(&collection->recorder, is_paused, now);
	monitor_set_paused(&collection->monitor, is_paused);
	hub_set_paused(&collection->hub, is_paused);
	collection->paused_time = paused_time_at(collection, now);
	collection->paused_since = is_paused ? now : 0;
	recorder_add_marker(&collection->recorder, is_paused ? "pause" : "resume", now);
}

static void drain_engine(void *context)
{
	struct collection *collection = context;
	struct engine_sink sink = recorder_sink(&collection->recorder);
	collection->engine->ops->drain(collection->engine, &sink);
}

static void obey_program(void *context, enum agent_question question)
{
	struct collection *collection = context;
	set_paused(collection, question != ASK_RESUME);
	if (question == ASK_DETACH && !collection->is_paused_for_good)
		capture_write_number(&collection->writer, FACT_detach_time, clock_now());
	collection->is_paused_for_good |= question == ASK_DETACH;
}

static struct error *send_progress(struct collection *collection, uint64_t now)
{
	struct capture_writer *writer = &collection->writer;
	const struct engine_losses *losses = &collection->engine->losses;
	collection->progress_time = now;
	recorder_write_progress(&collection->recorder, now);
	hub_write_progress(&collection->hub);
	capture_write_number(writer, FACT_lost_samples,
			     collection->lost_before + losses->lost_samples);
	capture_write_number(writer, FACT_lost_records, losses->lost_records);
	capture_write_number(writer, FACT_throttled_samples, losses->throttled_samples);
	capture_write_number(writer, FACT_thinned_samples, losses->thinned_samples);
	capture_write_number(writer, FACT_refused_processes, losses->refused_processes);
	capture_write_number(writer, FACT_shortened_writes, losses->shortened_writes);
	capture_write_number(writer,
			     collection->plan.records_io ? FACT_lost_io_calls : FACT_lost_switches,
			     losses->lost_switches);
	capture_write_number(writer, FACT_paused, collection->paused_since != 0);
	capture_write_number(writer, FACT_paused_time, paused_time_at(collection, now));
	capture_write_number(writer, FACT_end_time, now);
	return capture_flush(writer, LARGEST_BACKLOG);
}

static void obey(struct collection *collection, const struct record *request)
{
	switch (request->type) {
	case REQUEST_STOP:
		collection->ends_program |= !collection->end_reason && request->ends_program;
		collection->end_reason = collection->end_reason ?: END_REASON_STOPPED;
		break;
	case REQUEST_SIGNAL:
		root_signal(&collection->root, (int)request->signal);
		break;
	case REQUEST_PAUSE:
	case REQUEST_RESUME:
		set_paused(collection, request->type == REQUEST_PAUSE);
		collection->is_paused_for_good |= request->is_for_good;
		break;
	case REQUEST_MARK:
		recorder_add_marker(&collection->recorder, request->mark ?: "mark", clock_now());
		break;
	case REQUEST_ECHO:
		capture_write_number(&collection->writer, FACT_paused,
				     collection->paused_since != 0);
		capture_write(&collection->writer, &(struct record){RECORD_ECHO});
		collection->progress_time = 0;
		break;
	default:
		break;
	}
}

static struct error *receive_requests(struct collection *collection)
{
	TRY(capture_receive(&collection->requests, collection->socket));
	return collection->requests.at_end ? error_new("the host has gone") : NULL;
}

static struct error *obey_requests(struct collection *collection)
{
	for (;;) {
		struct record request;
		bool found;
		TRY(capture_next(&collection->requests, &request, &found));
		if (!found)
			return NULL;
		obey(collection, &request);
	}
}

static void keep_plan(struct collection *collection, struct plan plan)
{
	struct arena *arena = &collection->arena;
	array_each(list, ((struct bytes *const[]){&plan.command, &plan.events, &plan.traced_modules,
						  &plan.traced_functions, &plan.skipped_functions}))
		**list = arena_copy_bytes(arena, **list);
	plan.engine = arena_strdup(arena, plan.engine);
	plan.process_name = arena_strdup(arena, plan.process_name);
	plan.cgroup = arena_strdup(arena, plan.cgroup);
	collection->plan = plan;
}

/* Describes the engine, and has the recorder and the main loop follow it. */
static void take_on_engine(struct collection *collection)
{
	struct capture_writer *writer = &collection->writer;
	struct engine *engine = collection->engine;
	capture_write_text(writer, FACT_engine, engine->ops->name);
	capture_write_number(writer, FACT_interval, engine->interval);
	const struct fact texts[] = {{fact_name(FACT_kernel_refusal), engine->kernel_refusal},
				     {fact_name(FACT_engine_refusals), engine->refusals},
				     {fact_name(FACT_engine_caveat), engine->ops->caveat}};
	array_each(fact, texts)
		if (fact->text)
			capture_write(writer, &(struct record){RECORD_FACT, .fact = *fact});
	recorder_follow(&collection->recorder, engine, &collection->plan);
	drain_engine(collection);
	collection->wakeups.count = FIRST_ENGINE_WAKEUP;
	vector_each(fd, &engine->wakeups)
		vector_push(&collection->wakeups, (struct pollfd){*fd, POLLIN});
}

/* The new engine finds the processes as an attach would, so each is recorded a second time. */
static void hand_over(struct collection *collection, const struct engine_sink *sink)
{
	struct engine *old = collection->engine;
	struct engine *engine = handover_prepare(old, &collection->plan, &collection->recorder);
	collection->has_tried_handover = true;
	if (!engine)
		return;
	old->ops->stop(old, sink);
	recorder_set_paused(&collection->recorder, true, clock_now());
	managed_finish(&collection->recorder.managed);
	collection->lost_before = old->losses.lost_samples;
	engine->losses.lost_records = old->losses.lost_records;
	engine->losses.throttled_samples = old->losses.throttled_samples;
	if (old->kernel_refusal)
		capture_write_text(&collection->writer, FACT_kernel_refusal, "");
	collection->engine = engine;
	take_on_engine(collection);
	bool is_paused = collection->paused_since != 0;
	engine->ops->set_paused(engine, is_paused);
	recorder_set_paused(&collection->recorder, is_paused, clock_now());
	engine_close(old);
}

static void describe_run(struct collection *collection)
{
	struct capture_writer *writer = &collection->writer;
	const struct engine *engine = collection->engine;
	machine_write_facts(writer);
	if (collection->plan.is_one_of_many)
		machine_write_clock_offset(writer);
	capture_write_text(writer, FACT_target, scope_name(engine->scope.kind));
	capture_write_number(writer, FACT_interval_requested, collection->plan.interval);
	if (collection->plan.cgroup)
		capture_write_text(writer, FACT_cgroup, collection->plan.cgroup);
	capture_write_number(writer, FACT_root_pid, engine->scope.pid);
	if (engine->scope.kind == SCOPE_ATTACH) {
		capture_write_number(writer, FACT_target_pid, engine->scope.pid);
		capture_write_text(writer, FACT_command,
				   describe_process(engine->scope.pid, &collection->arena));
	}
}

static struct error *start(struct collection *collection, const struct inherited_signals *inherited)
{
	const struct plan *plan = &collection->plan;
	struct scope scope;
	TRY(find_scope(plan, &collection->arena, &scope));
	TRY(event_set_prepare(&collection->events, plan));
	TRY(hub_open(&collection->hub, plan, &collection->recorder,
		     (struct hub_owner){collection, drain_engine, obey_program}));
	TRY(root_init(&collection->root, plan->command, inherited, &scope.pid));
	if (plan->is_remote)
		root_give_own_group(&collection->root);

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
	TRY(engine_open(plan, &scope, plan->monitoring ? NULL : &collection->events,
			&collection->engine));
	struct engine *engine = collection->engine;
	describe_run(collection);
	struct recorder *recorder = &collection->recorder;
	recorder_init(recorder, &collection->writer);
	TRY(monitor_init(&collection->monitor, plan, &scope, &collection->events,
			 &recorder->journal, &recorder->tasks));
	event_log_init(&recorder->events, &collection->events, !plan->monitoring,
		       &recorder->journal, &recorder->unwinder.stacks);
	vector_push(&collection->wakeups, (struct pollfd){collection->socket, POLLIN});
	vector_push(&collection->wakeups, (struct pollfd){collection->root.handle, POLLIN});
	vector_push(&collection->wakeups, (struct pollfd){hub_wakeup(&collection->hub), POLLIN});
	take_on_engine(collection);

	uint64_t now = collection->start_time = clock_now();
	collection->resume_time = plan->resume_after ? now + plan->resume_after : UINT64_MAX;
	collection->paused_since = plan->starts_paused ? now : 0;
	engine->ops->set_paused(engine, plan->starts_paused);
	recorder_set_paused(&collection->recorder, plan->starts_paused, now);
	monitor_set_paused(&collection->monitor, plan->starts_paused);
	root_begin(&collection->root);
	if (collection->root.launch.pid)
		TRY(hub_release(&collection->hub, &collection->root.launch, now));
	capture_write_number(&collection->writer, FACT_start_time, now);
	return NULL;
}

static struct error *wait_for_work(struct collection *collection, uint64_t deadline)
{
	TRY(obey_requests(collection));
	uint64_t left = collection->progress_time ? deadline - MIN(deadline, clock_now()) : 0;
	struct timespec timeout = timespec_of(MIN(left, (uint64_t)DRAIN_PERIOD));
	if (ppoll(collection->wakeups.items, collection->wakeups.count, &timeout, NULL) < 0)
		return errno == EINTR ? NULL : error_os(errno, "cannot wait for samples");
	if (collection->wakeups.items[WAKEUP_HOST].revents)
		TRY(receive_requests(collection));
	if (collection->wakeups.items[WAKEUP_AGENTS].revents)
		hub_serve(&collection->hub);
	return obey_requests(collection);
}

/*
 * A program that starts threads or processes by the thousand would wake us for each record. Until
 * the next drain is due its files cannot be missed: one that has ended by then has no sample.
 */
static void let_news_gather(struct collection *collection, uint64_t last_drain)
{
	uint64_t due =
		last_drain + MIN(collection->engine->interval, (uint64_t)SHORTEST_DRAIN_PERIOD);
	for (uint64_t now; (now = clock_now()) < due;) {
		struct timespec left = timespec_of(due - now);
		if (ppoll(&(struct pollfd){hub_wakeup(&collection->hub), POLLIN}, 1, &left, NULL) >
		    0)
			hub_serve(&collection->hub);
	}
}

static struct error *sample_until_the_end(struct collection *collection,
					  const struct engine_sink *sink)
{
	uint64_t duration = collection->plan.duration;
	uint64_t deadline = duration ? collection->start_time + duration : UINT64_MAX;
	while (!collection->end_reason) {
		uint64_t next_update = managed_update(&collection->recorder.managed);
		collection->engine->ops->drain(collection->engine, sink);
		if (collection->recorder.managed.unread_language && !collection->has_tried_handover)
			hand_over(collection, sink);
		uint64_t next_round = hub_update(&collection->hub);
		uint64_t now = clock_now();
		uint64_t next_look = recorder_look_around(&collection->recorder);
		uint64_t next_reading = monitor_update(&collection->monitor);
		next_look = MIN(next_look, next_update);
		next_look = MIN(next_look, next_reading);
		next_look = MIN(next_look, next_round);
		if (now - collection->progress_time >= SEND_PERIOD)
			TRY(send_progress(collection, now));
		uint64_t next_change = MIN(deadline, collection->resume_time);
		TRY(wait_for_work(collection, MIN(next_look, next_change)));
		let_news_gather(collection, now);
		if (clock_now() >= collection->resume_time)
			set_paused(collection, false);
		if (root_has_ended(&collection->root)) {
			collection->end_reason = END_REASON_EXIT;
		} else if (clock_now() >= deadline) {
			collection->end_reason = END_REASON_DURATION;
			collection->ends_program = true;
		}
	}
	return NULL;
}

/* Asks, and no more: a program that does not end is left running, and the result says so. */
static struct error *end_program(struct collection *collection)
{
	root_signal(&collection->root, SIGTERM);
	uint64_t deadline = clock_now() + TERMINATION_GRACE;
	collection->wakeups.count = FIRST_ENGINE_WAKEUP;
	collection->wakeups.items[WAKEUP_AGENTS].fd = -1;
	while (!root_has_ended(&collection->root) && clock_now() < deadline) {
		collection->progress_time = clock_now();
		TRY(wait_for_work(collection, deadline));
	}
	return NULL;
}

static struct error *finish(struct collection *collection)
{
	struct capture_writer *writer = &collection->writer;
	struct root *root = &collection->root;
	bool is_whole_system = collection->plan.scope == SCOPE_SYSTEM;
	capture_write_text(writer, FACT_end_reason, collection->end_reason);
	uint64_t cpu_time;
	if (root_cpu_time(root, &cpu_time) && !is_whole_system &&
	    !paused_time_at(collection, clock_now()))
		capture_write_number(writer, FACT_accounted_cpu_time, cpu_time);
	if (root_has_ended(root) && !is_whole_system)
		capture_write_number(
			writer, FACT_children_left,
			tasks_count_live_processes(&collection->recorder.tasks, root->pid));
	if (root->launch.has_ended)
		capture_write_number(writer, FACT_exit_status, root->launch.exit_status);
	else if (root->launch.pid && collection->ends_program)
		TRY(end_program(collection));
	if (root->launch.pid && !launch_reap(&root->launch))
		capture_write_number(writer, FACT_running_pid, root->pid);
	capture_write_number(writer, FACT_finished, 1);
	return NULL;
}

static struct error *serve(struct collection *collection)
{
	struct inherited_signals inherited;
	take_over_signals(&inherited);
	struct record request;
	for (bool found = false; !found;) {
		TRY(receive_requests(collection));
		TRY(capture_next(&collection->requests, &request, &found));
	}
	if (request.type == REQUEST_PROBE)
		return probe_machine(&collection->writer, &inherited);
	if (request.type != REQUEST_START || request.plan.scope >= SCOPE_KIND_COUNT ||
	    request.plan.agent_job >= JOB_COUNT)
		return capture_error("does not start with a plan");
	if (request.plan.symbol_path)
		return error_remedy(error_usage("--symbol-path is for Windows"),
				    "name folders of debug files with --search-dir");
	keep_plan(collection, request.plan);
	TRY(start(collection, &inherited));
	struct engine_sink sink = recorder_sink(&collection->recorder);
	TRY(sample_until_the_end(collection, &sink));
	managed_update(&collection->recorder.managed);
	collection->engine->ops->stop(collection->engine, &sink);
	hub_finish(&collection->hub);
	monitor_set_paused(&collection->monitor, true);
	uint64_t now = clock_now();
	recorder_set_paused(&collection->recorder, true, now);
	if (collection->paused_since)
		recorder_add_pause(&collection->recorder, collection->paused_since, now);
	TRY(send_progress(collection, now));
	/* What was written to a runtime is undone before anyone hears that the collection is over.
	 */
	managed_finish(&collection->recorder.managed);
	return finish(collection);
}

struct error *collector_serve(int socket)
{
	AUTO(collection) struct collection collection = {.socket = socket};
	capture_writer_init(&collection.writer, socket);
	struct error *error = serve(&collection);
	if (error) {
		struct failure_record failure = {error->kind, error->message, error->remedy};
		capture_write(&collection.writer,
			      &(struct record){RECORD_FAILURE, .failure = failure});
		error_free(error);
	}
	error = capture_flush(&collection.writer, 0);
	/* Closing events takes the kernel a while; the host need not wait for that. */
	shutdown(socket, SHUT_WR);
	return error;
}
