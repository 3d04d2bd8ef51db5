#include "runtimes/dotnet/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/clock.h"
#include "runtimes/dotnet/nettrace.h"
#include "runtimes/dotnet/port.h"

enum {
	/* A runtime opens its socket soon after it is loaded, and runs no code for a while yet. */
	SOCKET_PATIENCE_MS = 2000,
	ANSWER_PATIENCE_MS = 10000,
	/* At the end a person is waiting: this long in silence, and so long at most. */
	LAST_PATIENCE_MS = 1500,
	LONGEST_STOP_MS = 10000,
	READ_SIZE = 256 << 10,
	SMALL_READ = 4 << 10,
	GATHERING_MS = 5,
	LARGEST_BACKLOG = 128 << 20,
};

struct session {
	int stream, stop_request;
	uint64_t id;
	bool has_reply;
	struct nettrace trace;
	struct event_batch batch;
};

struct listener {
	pthread_t thread;
	bool has_thread;
	int doorbell[2]; /* a pipe */
	atomic_bool wants_rundown, wants_stop;

	/* The thread's. */
	struct port port;
	enum session_purpose purpose;
	enum tracing_request request;
	struct session live, rundown;
	uint64_t heard_at, stop_asked_at;
	size_t last_read_size;
	struct listener_state own_state;

	pthread_mutex_t lock;
	struct event_batch inbox;
	struct listener_state state;
};

static void hang_up(struct session *session)
{
	close_descriptor(&session->stream);
	close_descriptor(&session->stop_request);
	nettrace_deinit(&session->trace);
	session->id = session->has_reply = 0;
}

static void fail(struct listener *listener, enum listener_failure failure)
{
	listener->own_state.failure = listener->own_state.failure ?: failure;
}

static void publish(struct listener *listener, struct event_batch *batch)
{
	pthread_mutex_lock(&listener->lock);
	if (listener->inbox.size > LARGEST_BACKLOG)
		listener->own_state.lost_events += batch->events.count;
	else
		vector_each(event, &batch->events)
			event_batch_add(&listener->inbox, *event);
	listener->state = listener->own_state;
	pthread_mutex_unlock(&listener->lock);
	event_batch_deinit(batch);
}

static void receive(struct listener *listener, struct session *session)
{
	struct nettrace *trace = &session->trace;
	struct buffer *unread = &trace->unread;
	vector_reserve(unread, unread->count + READ_SIZE);
	ssize_t size = read(session->stream, unread->items + unread->count, READ_SIZE);
	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return;
	listener->heard_at = clock_now();
	listener->last_read_size = MAX(size, 0);
	unread->count += listener->last_read_size;
	if (!session->has_reply) {
		size_t reply_size = port_read_reply(buffer_bytes(unread), &session->id);
		buffer_drop_front(unread, reply_size);
		session->has_reply = reply_size;
	}
	if (session->has_reply && session->id)
		nettrace_read(trace, &session->batch);
	listener->own_state.lost_events += trace->lost_events;
	trace->lost_events = 0;
	if (trace->is_damaged)
		fail(listener, LISTENER_DAMAGED);
	bool is_flooded = session->batch.size > LARGEST_BACKLOG;
	if (is_flooded)
		fail(listener, LISTENER_FLOODED);
	if (size <= 0 || trace->has_ended || trace->is_damaged ||
	    (session->has_reply && !session->id) || is_flooded)
		close_descriptor(&session->stream);
}

/* Reads both streams for a while. Returns false once the runtime has been silent for too long. */
static bool pump(struct listener *listener, int timeout_ms)
{
	struct pollfd sources[] = {{listener->live.stream, POLLIN},
				   {listener->rundown.stream, POLLIN},
				   {listener->doorbell[0], POLLIN}};
	poll(sources, ARRAY_SIZE(sources), timeout_ms);
	if (sources[0].revents) {
		uint64_t heard_at = listener->heard_at;
		receive(listener, &listener->live);
		publish(listener, &listener->live.batch);
		listener->heard_at = listener->rundown.stream >= 0 ? heard_at : listener->heard_at;
	}
	if (sources[1].revents)
		receive(listener, &listener->rundown);
	if (sources[2].revents)
		(void)!read(listener->doorbell[0], &(char){0}, 1);
	uint64_t now = clock_now();
	if (!listener->wants_stop)
		return now < listener->heard_at + ANSWER_PATIENCE_MS * NS_PER_MS;
	listener->stop_asked_at = listener->stop_asked_at ?: now;
	return now < listener->heard_at + LAST_PATIENCE_MS * NS_PER_MS &&
	       now < listener->stop_asked_at + LONGEST_STOP_MS * NS_PER_MS;
}

static void await(struct listener *listener, struct session *session, bool is_reply_enough)
{
	enum {
		STEP_MS = 100
	};
	listener->heard_at = clock_now();
	while (session->stream >= 0 && !(is_reply_enough && session->has_reply)) {
		if (!pump(listener, STEP_MS)) {
			fail(listener, LISTENER_NO_ANSWER);
			hang_up(session);
		}
	}
}

/* A runtime refuses a request that is newer than it is. */
static bool start_session(struct listener *listener, struct session *session,
			  enum session_purpose purpose)
{
	for (;; listener->request--) {
		hang_up(session);
		session->stream = port_start_session(&listener->port, listener->request, purpose);
		await(listener, session, true);
		if (session->id || !session->has_reply || listener->request == TRACING_2)
			return session->id;
	}
}

/* A stream that is merely closed keeps its session until its next event, and there can be but 64.
 */
static void stop_session(struct listener *listener, struct session *session)
{
	if (session->stream >= 0)
		session->stop_request = port_stop_session(&listener->port, session->id);
	if (session->stop_request >= 0)
		await(listener, session, false);
	hang_up(session);
}

static void begin(struct listener *listener)
{
	uint64_t deadline = clock_now() + SOCKET_PATIENCE_MS * NS_PER_MS;
	while (!start_session(listener, &listener->live, listener->purpose)) {
		bool is_absent = errno == ENOENT || errno == ECONNREFUSED || errno == EAGAIN;
		if (listener->live.has_reply || listener->own_state.failure)
			return fail(listener, LISTENER_REFUSED);
		if (listener->port.is_turned_off)
			return fail(listener, LISTENER_TURNED_OFF);
		if (errno == EACCES || errno == EPERM)
			return fail(listener, LISTENER_DENIED);
		if (!is_absent || listener->wants_stop || clock_now() > deadline)
			return fail(listener, LISTENER_NO_SOCKET);
		pump(listener, 1);
	}
}

static void run_down(struct listener *listener)
{
	uint64_t now = clock_now();
	listener->wants_rundown = false;
	if (start_session(listener, &listener->rundown, FOR_RUNDOWN))
		stop_session(listener, &listener->rundown);
	listener->own_state.listed_until = now;
	publish(listener, &listener->rundown.batch);
}

/* A runtime sends a batch in many small writes, and each would wake us. */
static void let_events_gather(struct listener *listener)
{
	if (listener->last_read_size < SMALL_READ)
		poll(&(struct pollfd){listener->doorbell[0], POLLIN}, 1, GATHERING_MS);
}

static void *listen_to_runtime(void *argument)
{
	struct listener *listener = argument;
	if (port_find(&listener->port, listener->port.pid))
		begin(listener);
	while (listener->live.stream >= 0 && (listener->wants_rundown || !listener->wants_stop)) {
		if (listener->wants_rundown) {
			run_down(listener);
		} else {
			let_events_gather(listener);
			pump(listener, -1);
		}
	}
	stop_session(listener, &listener->live);
	hang_up(&listener->rundown);
	listener->own_state.is_over = true;
	publish(listener, &listener->live.batch);
	return NULL;
}

struct listener *listener_start(uint32_t pid, bool wants_locks)
{
	struct listener *listener = must_calloc(1, sizeof(*listener));
	*listener = (struct listener){
		.doorbell = {-1, -1},
		.port.pid = pid,
		.purpose = wants_locks ? FOR_LOCKS_TOO : FOR_CODE_AND_GC,
		.request = TRACING_WITH_FILTER,
		.live = {-1, -1},
		.rundown = {-1, -1},
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	listener->has_thread =
		pipe2(listener->doorbell, O_CLOEXEC) == 0 &&
		pthread_create(&listener->thread, NULL, listen_to_runtime, listener) == 0;
	if (!listener->has_thread)
		listener->state = (struct listener_state){true, LISTENER_NO_SOCKET};
	return listener;
}

/* It rings only for a change, so the pipe cannot fill. */
static void raise_flag(const struct listener *listener, atomic_bool *flag)
{
	if (!atomic_exchange(flag, true))
		(void)!write(listener->doorbell[1], "", 1);
}

void listener_ask_for_rundown(struct listener *listener)
{
	raise_flag(listener, &listener->wants_rundown);
}

struct listener_state listener_take(struct listener *listener, struct event_batch *batch)
{
	pthread_mutex_lock(&listener->lock);
	struct listener_state state = listener->state;
	*batch = listener->inbox;
	listener->inbox = (struct event_batch){0};
	pthread_mutex_unlock(&listener->lock);
	return state;
}

void listener_ask_to_stop(struct listener *listener)
{
	raise_flag(listener, &listener->wants_stop);
}

void listener_join(struct listener *listener)
{
	if (listener->has_thread)
		pthread_join(listener->thread, NULL);
	listener->has_thread = false;
}

void listener_destroy(struct listener *listener)
{
	if (!listener)
		return;
	listener_ask_to_stop(listener);
	listener_join(listener);
	array_each(end, listener->doorbell)
		close_descriptor(end);
	port_deinit(&listener->port);
	event_batch_deinit(&listener->inbox);
	free(listener);
}
