#include "windows/session.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/reader.h"
#include "windows/family.h"
#include "windows/machine.h"

enum {
	CENSUS_PERIOD = 50 * NS_PER_MS,
	SEND_PERIOD = 200 * NS_PER_MS,
	INTERVAL_STEP = NS_PER_MS / 10,
	NS_PER_TIMER_UNIT = 100,
	/* Since Windows 10. Others fire only at the system's tick, which is not ours to change. */
	TIMER_OF_HIGH_RESOLUTION = 2,
	/* Requests number signals as Linux does, and a program ends with a shell's status. */
	LINUX_SIGUSR1 = 10,
	LINUX_SIGUSR2 = 12,
	LINUX_SIGTERM = 15,
	STATUS_OF_SIGNAL = 128,
};

struct run {
	struct session *session;
	struct capture_reader requests;
	struct family family;
	uint64_t start_time, resume_time, paused_since, paused_time, rounds;
	const char *end_reason;
	bool ends_program, is_paused_for_good;
	struct arena arena;
};

static struct error *send_records(struct session *session)
{
	struct buffer *unsent = &session->writer.unsent;
	bool is_sent =
		write(session->records, unsent->items, unsent->count) == (ssize_t)unsent->count;
	unsent->count = 0;
	return is_sent ? NULL
		       : error_remedy(error_new("cannot write the capture"),
				      "make room; the program runs on");
}

static void add_mark(struct run *run, const char *name)
{
	struct journal *journal = &run->session->recorder.journal;
	subject_id subject = journal_add_subject(journal, (struct subject){0, "mark", name});
	journal_add_event(journal, JOURNAL_MARKS, (struct event){clock_now(), .subject = subject});
}

static void end_pause(struct run *run)
{
	uint64_t length = clock_now() - run->paused_since;
	journal_add_event(&run->session->recorder.journal, JOURNAL_PAUSES,
			  (struct event){run->paused_since, length});
	run->paused_time += length;
	run->paused_since = 0;
}

static void set_paused(struct run *run, bool is_paused)
{
	run->resume_time = UINT64_MAX;
	if (run->is_paused_for_good || is_paused == run->family.is_paused)
		return;
	family_set_paused(&run->family, is_paused);
	if (is_paused)
		run->paused_since = clock_now();
	else
		end_pause(run);
	add_mark(run, is_paused ? "pause" : "resume");
}

static struct error *send_progress(struct run *run)
{
	struct capture_writer *writer = &run->session->writer;
	uint64_t now = clock_now();
	family_flush(&run->family, now);
	/* As it has turned out, since a round of looks may take longer than was asked for. */
	uint64_t interval = run->rounds ? (now - run->start_time) / run->rounds : 0;
	capture_write_number(writer, FACT_interval,
			     MAX(interval - interval % INTERVAL_STEP, run->session->plan.interval));
	capture_write_number(writer, FACT_refused_processes, run->family.refused);
	capture_write_number(writer, FACT_refused_threads, run->family.refused_threads.count);
	capture_write_number(writer, FACT_paused, run->family.is_paused);
	capture_write_number(writer, FACT_paused_time,
			     run->paused_time + (run->paused_since ? now - run->paused_since : 0));
	capture_write_number(writer, FACT_end_time, now);
	return send_records(run->session);
}

/* Any signal ends the program, but for the two whose meaning is its own business. */
static struct error *obey(void *context, const struct record *request, int fd)
{
	struct run *run = context;
	(void)fd;
	if (request->type == REQUEST_STOP) {
		run->end_reason = END_REASON_STOPPED;
		run->ends_program = request->ends_program;
	} else if (request->type == REQUEST_SIGNAL && request->signal != LINUX_SIGUSR1 &&
		   request->signal != LINUX_SIGUSR2) {
		launch_end(&run->session->launch, STATUS_OF_SIGNAL + request->signal);
	} else if (request->type == REQUEST_PAUSE || request->type == REQUEST_RESUME) {
		set_paused(run, request->type == REQUEST_PAUSE);
		run->is_paused_for_good |= request->is_for_good;
	} else if (request->type == REQUEST_MARK) {
		add_mark(run, request->mark ?: "mark");
	} else if (request->type == REQUEST_ECHO) {
		TRY(send_progress(run));
		recorder_write(&run->session->recorder, (struct record){RECORD_ECHO});
		return send_records(run->session);
	}
	return NULL;
}

static struct error *receive_requests(struct run *run)
{
	uint8_t chunk[4096];
	ssize_t size = read(run->session->requests, chunk, sizeof(chunk));
	capture_feed(&run->requests, bytes_of(chunk, MAX(size, 0)));
	return size > 0 ? NULL : error_new("the host has gone");
}

static struct error *check_plan(const struct plan *plan)
{
	if (plan->scope == SCOPE_SYSTEM || plan->records_waits || plan->records_io ||
	    plan->monitoring || plan->events.size || plan->engine || (plan->wishes & ~WISH_CPI) ||
	    plan->agent_job > JOB_OF_ANNOTATIONS)
		return error_remedy(
			error_usage("on Windows, attune collects hotspots of a program or a "
				    "process, with one engine and no events"),
			"write: attune collect hotspots, which also shows the waits there");
	return NULL;
}

static struct error *start(struct run *run)
{
	struct session *session = run->session;
	struct capture_writer *writer = &session->writer;
	const struct plan *plan = &session->plan;
	TRY(check_plan(plan));
	run->family = (struct family){&session->recorder, plan, cpu_clock_measure()};
	if (plan->command.size)
		TRY(launch_prepare(&session->launch, plan->command, session->streams));
	else
		machine_allow_debugging();
	census_take(&run->family.census);
	uint32_t pid = session->launch.started.dwProcessId;
	if (!pid)
		TRY(census_find_target(&run->family.census, plan, &pid));
	run->start_time = clock_now();
	TRY(family_start(&run->family, pid, plan->command.size));
	machine_write_facts(writer);
	journal_declare(&session->recorder.journal, JOURNAL_CPU_TIME);
	journal_declare(&session->recorder.journal, JOURNAL_WAIT_TIME);
	capture_write_text(writer, FACT_target, scope_name(plan->scope));
	capture_write_text(writer, FACT_switches, SWITCHES_OF_STATES);
	capture_write_number(writer, FACT_cpus_unknown, 1);
	capture_write_number(writer, FACT_root_pid, pid);
	if (!plan->command.size) {
		capture_write_number(writer, FACT_target_pid, pid);
		capture_write_text(writer, FACT_command,
				   run->family.processes.items[0]->record.name);
	}
	if (run->family.clock.resolution)
		capture_write_text(
			writer, FACT_engine_caveat,
			"This system counts no cycles for threads, so their CPU time comes in "
			"steps of 10 ms or more, and a shorter burst may go unseen.");
	capture_write_number(writer, FACT_start_time, run->start_time);
	session->has_started = true;
	if (plan->starts_paused)
		set_paused(run, true);
	run->resume_time = plan->resume_after ? run->start_time + plan->resume_after : UINT64_MAX;
	if (plan->command.size)
		ResumeThread(session->launch.started.hThread);
	return send_progress(run);
}

/* Of varying length, so that no program falls into step with the looks. */
static void await_next_look(HANDLE timer, HANDLE root, uint64_t interval, uint64_t round_start)
{
	uint64_t now = clock_now(),
		 period = interval * 3 / 4 + hash_integer(now) % (interval / 2 + 1);
	/* If a round takes long, the threads still get some time to themselves. */
	uint64_t left = MAX(period - MIN(period, now - round_start), interval / 4);
	LARGE_INTEGER due = {.QuadPart = -(int64_t)(left / NS_PER_TIMER_UNIT)};
	SetWaitableTimer(timer, &due, 0, NULL, NULL, false);
	WaitForMultipleObjects(2, (HANDLE[]){root, timer}, false, INFINITE);
}

static struct error *sample_until_the_end(struct run *run)
{
	struct session *session = run->session;
	const struct live_process *root = run->family.processes.items[0];
	AUTO_HANDLE HANDLE timer =
		CreateWaitableTimerExW(NULL, NULL, TIMER_OF_HIGH_RESOLUTION, TIMER_ALL_ACCESS)
			?: CreateWaitableTimerW(NULL, false, NULL);
	SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_HIGHEST);
	for (uint64_t next_census = 0, next_send = 0; !run->end_reason; run->rounds++) {
		uint64_t now = clock_now();
		if (now >= next_census) {
			family_update(&run->family);
			next_census = clock_now() + CENSUS_PERIOD;
		}
		if (now >= run->resume_time)
			set_paused(run, false);
		bool has_ended = process_has_ended(root);
		if (!run->family.is_paused)
			family_sample(&run->family);
		if (now >= next_send) {
			TRY(send_progress(run));
			next_send = now + SEND_PERIOD;
		}
		if (poll(&(struct pollfd){session->requests, POLLIN}, 1, 0))
			TRY(receive_requests(run));
		TRY(capture_pass_on(&run->requests, (struct record_sink){run, obey}));
		bool is_due =
			session->plan.duration && now >= run->start_time + session->plan.duration;
		run->ends_program |= is_due;
		run->end_reason = has_ended		? END_REASON_EXIT
				  : is_due		? END_REASON_DURATION
				  : session->wants_stop ? END_REASON_STOPPED
							: run->end_reason;
		await_next_look(timer, root->handle, session->plan.interval, now);
	}
	return NULL;
}

static struct error *finish(struct run *run)
{
	struct session *session = run->session;
	const struct launch *launch = &session->launch;
	if (run->paused_since)
		end_pause(run);
	TRY(send_progress(run));
	size_t children = family_finish(&run->family);
	capture_write_text(&session->writer, FACT_end_reason, run->end_reason);
	int status = launch_exit_status(launch);
	if (status >= 0) {
		capture_write_number(&session->writer, FACT_exit_status, status);
		capture_write_number(&session->writer, FACT_children_left, children);
	} else if (run->ends_program) {
		launch_end(launch, STATUS_OF_SIGNAL + LINUX_SIGTERM);
	} else if (launch->started.hProcess) {
		capture_write_number(&session->writer, FACT_running_pid,
				     launch->started.dwProcessId);
	}
	capture_write_number(&session->writer, FACT_finished, 1);
	return NULL;
}

static struct error *serve(struct run *run)
{
	struct session *session = run->session;
	struct record request = {REQUEST_START, .plan = session->plan};
	for (bool found = session->requests < 0; !found;) {
		TRY(receive_requests(run));
		TRY(capture_next(&run->requests, &request, &found));
	}
	if (request.type == REQUEST_PROBE) {
		machine_write_abilities(&session->writer);
		return NULL;
	}
	if (request.type != REQUEST_START || request.plan.scope >= SCOPE_KIND_COUNT)
		return capture_error("does not start with a plan");
	session->plan = request.plan;
	session->plan.command = arena_copy_bytes(&run->arena, request.plan.command);
	session->plan.symbol_path = arena_strdup(&run->arena, request.plan.symbol_path);
	TRY(start(run));
	TRY(sample_until_the_end(run));
	return finish(run);
}

void session_init(struct session *session)
{
	capture_writer_init(&session->writer, -1);
	session->recorder =
		(struct recorder){{&session->writer}, .lock = PTHREAD_MUTEX_INITIALIZER};
}

struct error *session_run(struct session *session)
{
	struct run run = {session};
	struct error *error = serve(&run);
	if (error)
		recorder_write(
			&session->recorder,
			(struct record){RECORD_FAILURE,
					.failure = {error->kind, error->message, error->remedy}});
	/* It is still suspended. */
	if (!session->has_started)
		launch_end(&session->launch, STATUS_OWN_FAILURE);
	family_finish(&run.family);
	capture_reader_deinit(&run.requests);
	arena_deinit(&run.arena);
	return error_first(error, send_records(session));
}
