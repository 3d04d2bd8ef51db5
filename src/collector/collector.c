#include "collector/collector.h"

#include <errno.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/reader.h"
#include "collector/launch.h"
#include "collector/machine.h"
#include "collector/recorder.h"

enum {
	DRAIN_PERIOD_MS = 100,
	SHORTEST_DRAIN_PERIOD = NS_PER_MS,
	SEND_PERIOD = 100 * NS_PER_MS,
	TERMINATION_GRACE = 2 * NS_PER_SECOND,
	/* How much may wait in memory for a host that is not reading, before samples are lost. */
	LARGEST_BACKLOG = 64 << 20,
	COLLECTOR_NICENESS = -10,
};

enum {
	WAKEUP_HOST,
	WAKEUP_SIGNALS,
	FIRST_ENGINE_WAKEUP
};

struct collection {
	int socket, signals;
	struct capture_reader requests;
	struct capture_writer writer;
	struct arena arena;
	struct plan plan;
	struct launch launch;
	struct engine *engine;
	struct recorder recorder;
	VECTOR(struct pollfd) wakeups;
	uint64_t start_time, progress_time;
	const char *end_reason;
};

static void collection_deinit(struct collection *collection)
{
	if (collection->engine)
		collection->engine->ops->close(collection->engine);
	recorder_deinit(&collection->recorder);
	launch_deinit(&collection->launch);
	vector_free(&collection->wakeups);
	capture_reader_deinit(&collection->requests);
	capture_writer_deinit(&collection->writer);
	arena_deinit(&collection->arena);
	close_descriptor(&collection->signals);
}

/* A terminal signals the whole process group. What that means is for the host to decide. */
static struct error *take_over_signals(struct collection *collection,
				       struct inherited_signals *inherited)
{
	sigset_t blocked;
	sigemptyset(&blocked);
	array_each(number,
		   ((const int[]){SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2}))
		sigaddset(&blocked, *number);
	sigprocmask(SIG_BLOCK, &blocked, &inherited->mask);
	sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited->on_child);
	collection->signals = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
	return collection->signals < 0 ? error_os(errno, "cannot watch for the program's end")
				       : NULL;
}

static void obey(struct collection *collection, const struct record *request)
{
	if (request->type == REQUEST_START && !collection->plan.command.size) {
		collection->plan = request->plan;
		collection->plan.command =
			arena_copy_bytes(&collection->arena, request->plan.command);
		collection->plan.engine = arena_strdup(&collection->arena, request->plan.engine);
	} else if (request->type == REQUEST_STOP) {
		collection->end_reason = END_REASON_STOPPED;
	} else if (request->type == REQUEST_SIGNAL && collection->launch.pid &&
		   !collection->launch.has_ended) {
		kill(collection->launch.pid, (int)request->signal);
	}
}

static struct error *read_requests(struct collection *collection)
{
	TRY(capture_receive(&collection->requests, collection->socket));
	if (collection->requests.at_end)
		return error_new("the host has gone");
	for (;;) {
		struct record request;
		bool found;
		TRY(capture_next(&collection->requests, &request, &found));
		if (!found)
			return NULL;
		obey(collection, &request);
	}
}

static struct error *start(struct collection *collection)
{
	struct capture_writer *writer = &collection->writer;
	struct inherited_signals inherited;
	TRY(take_over_signals(collection, &inherited));
	while (!collection->plan.command.size)
		TRY(read_requests(collection));
	TRY(launch_prepare(&collection->launch, collection->plan.command, &inherited));

	/* From here on, nothing that we change in ourselves reaches the program. */
	file_raise_open_limit();
	/* Where it is allowed: a collector that waits for a CPU lets its rings overflow. */
	setpriority(PRIO_PROCESS, 0, MIN(getpriority(PRIO_PROCESS, 0), (int)COLLECTOR_NICENESS));
	TRY(engine_open(&collection->plan, collection->launch.pid, &collection->engine));
	const struct engine *engine = collection->engine;
	machine_write_facts(writer);
	capture_write_text(writer, FACT_engine, engine->ops->name);
	capture_write_number(writer, FACT_interval, engine->interval);
	capture_write_number(writer, FACT_interval_requested, collection->plan.interval);
	if (engine->kernel_refusal)
		capture_write_text(writer, FACT_kernel_refusal, engine->kernel_refusal);
	recorder_init(&collection->recorder, writer);

	vector_push(&collection->wakeups, (struct pollfd){collection->socket, POLLIN});
	vector_push(&collection->wakeups, (struct pollfd){collection->signals, POLLIN});
	vector_each(fd, &engine->wakeups)
		vector_push(&collection->wakeups, (struct pollfd){*fd, POLLIN});

	collection->start_time = clock_now();
	TRY(launch_release(&collection->launch));
	capture_write_number(writer, FACT_start_time, collection->start_time);
	return NULL;
}

static void write_progress(struct collection *collection, uint64_t now)
{
	struct capture_writer *writer = &collection->writer;
	const struct engine_losses *losses = &collection->engine->losses;
	collection->progress_time = now;
	capture_write_number(writer, FACT_lost_samples, losses->lost_samples);
	capture_write_number(writer, FACT_lost_records, losses->lost_records);
	capture_write_number(writer, FACT_throttled_samples, losses->throttled_samples);
	capture_write_number(writer, FACT_guessed_samples, collection->recorder.guessed_samples);
	capture_write_number(writer, FACT_end_time, now);
}

static struct error *wait_for_work(struct collection *collection, uint64_t deadline)
{
	uint64_t left = deadline - MIN(deadline, clock_now());
	int timeout = (int)MIN(left / NS_PER_MS + (left > 0), (uint64_t)DRAIN_PERIOD_MS);
	struct pollfd *wakeups = collection->wakeups.items;
	if (poll(wakeups, collection->wakeups.count, timeout) < 0)
		return errno == EINTR ? NULL : error_os(errno, "cannot wait for samples");
	/* An event whose threads are all gone stays readable for good. */
	for (size_t i = FIRST_ENGINE_WAKEUP; i < collection->wakeups.count; i++)
		if (wakeups[i].revents & POLLHUP)
			wakeups[i].fd = -1;
	struct signalfd_siginfo discarded;
	while (wakeups[WAKEUP_SIGNALS].revents &&
	       read(collection->signals, &discarded, sizeof(discarded)) > 0)
		launch_reap(&collection->launch);
	return wakeups[WAKEUP_HOST].revents ? read_requests(collection) : NULL;
}

/*
 * A program that starts threads or processes by the thousand would wake us for each record. Until
 * the next drain is due its files cannot be missed: one that has ended by then has no sample.
 */
static void let_news_gather(const struct collection *collection, uint64_t last_drain)
{
	uint64_t due =
		last_drain + MIN(collection->engine->interval, (uint64_t)SHORTEST_DRAIN_PERIOD);
	struct timespec until = {(time_t)(due / NS_PER_SECOND), (long)(due % NS_PER_SECOND)};
	if (clock_now() < due)
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static struct error *sample_until_the_end(struct collection *collection,
					  const struct engine_sink *sink)
{
	uint64_t duration = collection->plan.duration;
	uint64_t deadline = duration ? collection->start_time + duration : UINT64_MAX;
	while (!collection->end_reason) {
		collection->engine->ops->drain(collection->engine, sink);
		uint64_t now = clock_now();
		if (now - collection->progress_time >= SEND_PERIOD) {
			write_progress(collection, now);
			TRY(capture_flush(&collection->writer, LARGEST_BACKLOG));
		}
		let_news_gather(collection, now);
		TRY(wait_for_work(collection, deadline));
		if (collection->launch.has_ended)
			collection->end_reason = END_REASON_EXIT;
		else if (clock_now() >= deadline)
			collection->end_reason = END_REASON_DURATION;
	}
	return NULL;
}

/* Asks, and no more: a program that does not end is left running, and the result says so. */
static struct error *end_program(struct collection *collection)
{
	kill(collection->launch.pid, SIGTERM);
	uint64_t deadline = clock_now() + TERMINATION_GRACE;
	collection->wakeups.count = FIRST_ENGINE_WAKEUP;
	while (!collection->launch.has_ended && clock_now() < deadline)
		TRY(wait_for_work(collection, deadline));
	return NULL;
}

static struct error *collect(struct collection *collection)
{
	struct capture_writer *writer = &collection->writer;
	const struct launch *launch = &collection->launch;
	TRY(start(collection));
	struct engine_sink sink = recorder_sink(&collection->recorder);
	TRY(sample_until_the_end(collection, &sink));

	collection->engine->ops->stop(collection->engine, &sink);
	write_progress(collection, clock_now());
	capture_write_text(writer, FACT_end_reason, collection->end_reason);
	/* The engine's count also takes in time that a hypervisor stole, so it is the second
	 * choice. */
	capture_write_number(writer, FACT_accounted_cpu_time,
			     launch->has_ended ? launch->cpu_time : collection->engine->cpu_time);
	if (launch->has_ended) {
		capture_write_number(writer, FACT_exit_status, launch->exit_status);
		capture_write_number(writer, FACT_children_left,
				     collection->recorder.tasks.process_by_pid.count);
	} else if (text_equal(collection->end_reason, END_REASON_DURATION)) {
		TRY(capture_flush(writer, LARGEST_BACKLOG));
		TRY(end_program(collection));
	}
	if (!launch_reap(&collection->launch))
		capture_write_number(writer, FACT_running_pid, launch->pid);
	capture_write_number(writer, FACT_finished, 1);
	return NULL;
}

struct error *collector_serve(int socket)
{
	AUTO(collection) struct collection collection = {.socket = socket, .signals = -1};
	capture_writer_init(&collection.writer, socket);
	struct error *error = collect(&collection);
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
