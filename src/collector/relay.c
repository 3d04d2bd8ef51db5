#include "collector/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/map.h"
#include "capture/files.h"
#include "capture/link.h"
#include "capture/reader.h"
#include "collector/collector.h"
#include "collector/offspring.h"

struct relay {
	struct link link;
	struct capture_reader records;
	int files; /* the socket that the thread serves */
	pthread_mutex_t lock;
	struct map file_by_object; /* a descriptor + 1, until the host releases it */
	bool has_cut_output;
	int spare_pipes[2];
};

static struct error *keep_file(void *context, const struct record *record, int fd)
{
	struct relay *relay = context;
	pthread_mutex_lock(&relay->lock);
	if (fd >= 0)
		map_put(&relay->file_by_object, record->object.object.id, fd + 1);
	pthread_mutex_unlock(&relay->lock);
	return NULL;
}

static struct bytes read_capture(void *context, int source)
{
	struct relay *relay = context;
	struct capture_reader *records = &relay->records;
	size_t known = records->received.count - records->consumed;
	struct error *error =
		capture_receive(records, source)
			?: capture_pass_on(records, (struct record_sink){relay, keep_file});
	bool is_over = error || records->at_end;
	error_free(error);
	return is_over ? (struct bytes){0} : bytes_after(buffer_bytes(&records->received), known);
}

static int open_file(void *context, const struct file_request *request)
{
	struct relay *relay = context;
	if (*request->path) {
		AUTO_CLOSE int fd = file_open_regular(request->path);
		return file_is_open_to(fd, request->owner) ? take_descriptor(&fd) : -1;
	}
	pthread_mutex_lock(&relay->lock);
	int kept = (int)map_get(&relay->file_by_object, request->object) - 1;
	pthread_mutex_unlock(&relay->lock);
	return dup(kept);
}

static void release_file(void *context, object_id object)
{
	struct relay *relay = context;
	pthread_mutex_lock(&relay->lock);
	int kept = (int)map_get(&relay->file_by_object, object) - 1;
	map_remove(&relay->file_by_object, object);
	pthread_mutex_unlock(&relay->lock);
	close_descriptor(&kept);
}

static void *serve_files(void *context)
{
	struct relay *relay = context;
	files_serve(relay->files, relay->files,
		    (struct file_shelf){relay, open_file, release_file});
	return NULL;
}

/* The program inherits its standard streams from the collector. */
static struct error *start_collector(struct link *link)
{
	int streams[3][2];
	AUTO_CLOSE int socket = link_open_channel(link, CHANNEL_CAPTURE);
	array_each(ends, streams)
		if (socket < 0 || pipe2(*ends, O_CLOEXEC) < 0)
			return error_os(errno, "cannot connect to the collector");
	link->channels[CHANNEL_INPUT].sink = streams[STDIN_FILENO][1];
	link->channels[CHANNEL_OUTPUT].source = streams[STDOUT_FILENO][0];
	link->channels[CHANNEL_ERRORS].source = streams[STDERR_FILENO][0];
	pid_t collector = fork();
	for (int stream = 0; stream < 3; stream++) {
		AUTO_CLOSE int theirs = streams[stream][stream != STDIN_FILENO];
		if (!collector)
			dup2(theirs, stream);
	}
	if (collector)
		return collector < 0 ? error_os(errno, "cannot start the collector") : NULL;
	link_deinit(link);
	_exit(collector_serve(socket) != NULL);
}

static void set_signals(void (*handler)(int))
{
	array_each(number, ((const int[]){SIGHUP, SIGINT, SIGQUIT, SIGPIPE}))
		signal(*number, handler);
}

/* Once the collector has ended. What the program's children write later has no reader. */
static void end_output(struct relay *relay)
{
	struct channel *output = &relay->link.channels[CHANNEL_OUTPUT],
		       *errors = &relay->link.channels[CHANNEL_ERRORS];
	if (!relay->has_cut_output) {
		relay->has_cut_output = true;
		relay->spare_pipes[0] = dup(output->source);
		relay->spare_pipes[1] = dup(errors->source);
		link_cut_source(&relay->link, CHANNEL_OUTPUT);
		link_cut_source(&relay->link, CHANNEL_ERRORS);
	}
	if (output->source < 0 && errors->source < 0)
		offspring_discard_output(relay->spare_pipes);
}

static void relay_until_hang_up(struct relay *relay)
{
	for (; link_turn(&relay->link); offspring_reap()) {
		if (relay->records.at_end)
			end_output(relay);
		link_keep_alive(&relay->link);
	}
}

struct error *relay_serve(void)
{
	struct relay relay = {.lock = PTHREAD_MUTEX_INITIALIZER};
	puts(LINK_ANSWER LINK_GREETING);
	fflush(stdout);
	fcntl(STDOUT_FILENO, F_SETFL, O_NONBLOCK);
	link_init(&relay.link, STDIN_FILENO, STDOUT_FILENO);
	relay.link.read_capture = read_capture;
	relay.link.context = &relay;
	set_signals(SIG_DFL);
	offspring_adopt();
	TRY(start_collector(&relay.link));
	set_signals(SIG_IGN);
	file_raise_open_limit();
	relay.files = link_open_channel(&relay.link, CHANNEL_FILES);
	pthread_t server;
	int code = pthread_create(&server, NULL, serve_files, &relay);
	if (!code)
		relay_until_hang_up(&relay);
	link_deinit(&relay.link);
	if (!relay.records.at_end)
		offspring_end();
	if (!code)
		pthread_join(server, NULL);
	capture_reader_deinit(&relay.records);
	map_deinit(&relay.file_by_object);
	return code ? error_os(code, "cannot start a thread") : NULL;
}
