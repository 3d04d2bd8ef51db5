#include "collector/collector.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "capture/reader.h"
#include "collector/execution.h"
#include "collector/probe.h"

enum {
	DRAIN_PERIOD = 100 * NS_PER_MS,
	SHORTEST_DRAIN_PERIOD = NS_PER_MS,
	/* Each send wakes the host with cold caches, so a long run sends less often. */
	SHORTEST_SEND_PERIOD = 100 * NS_PER_MS,
	LONGEST_SEND_PERIOD = 500 * NS_PER_MS,
	SENDS_PER_RUN = 25,
	WORTH_SENDING = 32 << 10,
	TERMINATION_GRACE = 2 * NS_PER_SECOND,
	/* How much may wait in memory for a host that is not reading, before samples are lost. */
	LARGEST_BACKLOG = 64 << 20,
};

/* Those of the engine come after these. */
enum {
	WAKEUP_HOST,
	WAKEUP_ROOT,
	WAKEUP_AGENTS,
};

/* The connection to one host, and the execution of its plan. */
struct service {
	int socket;
	struct capture_reader requests;
	struct capture_writer writer;
	struct execution execution;
	VECTOR(struct pollfd) wakeups;
	uint64_t progress_time;
	bool ends_program;
};

static void service_deinit(struct service *service)
{
	execution_deinit(&service->execution);
	vector_free(&service->wakeups);
	capture_reader_deinit(&service->requests);
	capture_writer_deinit(&service->writer);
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

static struct error *send_progress(struct service *service, uint64_t now)
{
	service->progress_time = now;
	execution_write_progress(&service->execution, now);
	return capture_flush(&service->writer, LARGEST_BACKLOG);
}

static void obey(struct service *service, const struct record *request)
{
	struct execution *execution = &service->execution;
	switch (request->type) {
	case REQUEST_STOP:
		service->ends_program |= !execution->end_reason && request->ends_program;
		execution->end_reason = execution->end_reason ?: END_REASON_STOPPED;
		break;
	case REQUEST_SIGNAL:
		root_signal(&execution->root, (int)request->signal);
		break;
	case REQUEST_PAUSE:
	case REQUEST_RESUME:
		execution_set_paused(execution, request->type == REQUEST_PAUSE);
		execution->is_paused_for_good |= request->is_for_good;
		break;
	case REQUEST_MARK:
		recorder_add_marker(&execution->recorder, request->mark ?: "mark", clock_now());
		break;
	case REQUEST_ECHO:
		capture_write_number(&service->writer, FACT_paused, execution->paused_since != 0);
		capture_write(&service->writer, &(struct record){RECORD_ECHO});
		service->progress_time = 0;
		break;
	default:
		break;
	}
}

static struct error *receive_requests(struct service *service)
{
	TRY(capture_receive(&service->requests, service->socket));
	return service->requests.at_end ? error_new("the host has gone") : NULL;
}

static struct error *obey_requests(struct service *service)
{
	for (;;) {
		struct record request;
		bool found;
		TRY(capture_next(&service->requests, &request, &found));
		if (!found)
			return NULL;
		obey(service, &request);
	}
}

/* `engine` is NULL once it has been stopped. */
static void list_wakeups(struct service *service, const struct engine *engine)
{
	const int own[] = {[WAKEUP_HOST] = service->socket,
			   [WAKEUP_ROOT] = service->execution.root.handle,
			   [WAKEUP_AGENTS] = hub_wakeup(&service->execution.hub)};
	service->wakeups.count = 0;
	array_each(fd, own)
		vector_push(&service->wakeups, (struct pollfd){*fd, POLLIN});
	for (size_t i = 0; engine && i < engine->wakeups.count; i++)
		vector_push(&service->wakeups, (struct pollfd){engine->wakeups.items[i], POLLIN});
}

static struct error *wait_for_work(struct service *service, uint64_t deadline)
{
	TRY(obey_requests(service));
	uint64_t left = service->progress_time ? deadline - MIN(deadline, clock_now()) : 0;
	struct timespec timeout = timespec_of(MIN(left, (uint64_t)DRAIN_PERIOD));
	if (ppoll(service->wakeups.items, service->wakeups.count, &timeout, NULL) < 0)
		return errno == EINTR ? NULL : error_os(errno, "cannot wait for samples");
	if (service->wakeups.items[WAKEUP_HOST].revents)
		TRY(receive_requests(service));
	if (service->wakeups.items[WAKEUP_AGENTS].revents)
		hub_serve(&service->execution.hub);
	return obey_requests(service);
}

/*
 * A program that starts threads or processes by the thousand would wake us for each record. Until
 * the next drain is due its files cannot be missed: one that has ended by then has no sample.
 */
static void let_news_gather(struct execution *execution)
{
	uint64_t due = execution->drain_time +
		       MIN(execution->engine->interval, (uint64_t)SHORTEST_DRAIN_PERIOD);
	for (uint64_t now; (now = clock_now()) < due;) {
		struct timespec left = timespec_of(due - now);
		if (ppoll(&(struct pollfd){hub_wakeup(&execution->hub), POLLIN}, 1, &left, NULL) >
		    0)
			hub_serve(&execution->hub);
	}
}

static bool is_progress_due(const struct service *service)
{
	uint64_t now = service->execution.drain_time, waited = now - service->progress_time;
	return waited >= SHORTEST_SEND_PERIOD &&
	       (waited >= LONGEST_SEND_PERIOD || service->writer.unsent.count >= WORTH_SENDING ||
		waited >= (now - service->execution.start_time) / SENDS_PER_RUN);
}

static struct error *sample_until_the_end(struct service *service)
{
	struct execution *execution = &service->execution;
	uint64_t duration = execution->plan.duration;
	uint64_t deadline = duration ? execution->start_time + duration : UINT64_MAX;
	while (!execution->end_reason) {
		uint64_t next_update = execution_update(execution);
		if (is_progress_due(service))
			TRY(send_progress(service, execution->drain_time));
		uint64_t next_change = MIN(deadline, execution->resume_time);
		list_wakeups(service, execution->engine);
		TRY(wait_for_work(service, MIN(next_update, next_change)));
		let_news_gather(execution);
		if (clock_now() >= execution->resume_time)
			execution_set_paused(execution, false);
		if (root_has_ended(&execution->root)) {
			execution->end_reason = END_REASON_EXIT;
		} else if (clock_now() >= deadline) {
			execution->end_reason = END_REASON_DURATION;
			service->ends_program = true;
		}
	}
	return NULL;
}

/* Asks, and no more: a program that does not end is left running, and the result says so. */
static struct error *end_program(struct service *service)
{
	root_signal(&service->execution.root, SIGTERM);
	uint64_t deadline = clock_now() + TERMINATION_GRACE;
	list_wakeups(service, NULL);
	while (!root_has_ended(&service->execution.root) && clock_now() < deadline) {
		service->progress_time = clock_now();
		TRY(wait_for_work(service, deadline));
	}
	return NULL;
}

static struct error *finish(struct service *service)
{
	struct execution *execution = &service->execution;
	struct root *root = &execution->root;
	uint64_t end_time = execution_stop(execution);
	TRY(send_progress(service, end_time));
	/* What was written to a runtime is undone before anyone hears that the collection is over.
	 */
	managed_finish(&execution->recorder.managed);
	execution_write_outcome(execution);
	if (root->launch.pid && !root->launch.has_ended && service->ends_program)
		TRY(end_program(service));
	if (root->launch.pid && !launch_reap(&root->launch))
		capture_write_number(&service->writer, FACT_running_pid, root->pid);
	capture_write_number(&service->writer, FACT_finished, 1);
	return NULL;
}

static struct error *serve(struct service *service)
{
	struct inherited_signals inherited;
	take_over_signals(&inherited);
	struct record request;
	for (bool found = false; !found;) {
		TRY(receive_requests(service));
		TRY(capture_next(&service->requests, &request, &found));
	}
	if (request.type == REQUEST_PROBE)
		return probe_machine(&service->writer, &inherited);
	if (request.type != REQUEST_START || request.plan.scope >= SCOPE_KIND_COUNT ||
	    request.plan.agent_job >= JOB_COUNT)
		return capture_error("does not start with a plan");
	if (request.plan.symbol_path)
		return error_remedy(error_usage("--symbol-path is for Windows"),
				    "name folders of debug files with --search-dir");
	TRY(execution_start(&service->execution, &request.plan, &inherited));
	TRY(sample_until_the_end(service));
	return finish(service);
}

struct error *collector_serve(int socket)
{
	AUTO(service)
	struct service service = {.socket = socket, .execution.writer = &service.writer};
	capture_writer_init(&service.writer, socket);
	struct error *error = serve(&service);
	if (error) {
		struct failure_record failure = {error->kind, error->message, error->remedy};
		capture_write(&service.writer,
			      &(struct record){RECORD_FAILURE, .failure = failure});
		error_free(error);
	}
	error = capture_flush(&service.writer, 0);
	/* Closing events takes the kernel a while; the host need not wait for that. */
	shutdown(socket, SHUT_WR);
	return error;
}
