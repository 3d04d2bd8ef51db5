#include "windows/relay.h"

#include <bcrypt.h>
#include <stdio.h>

#include "base/text.h"
#include "capture/files.h"
#include "capture/link.h"

enum {
	HASH_SIZE = 32,
	FAREWELL_MS = 5000,
};

struct relay {
	struct session *session;
	int from_host; /* the end of a pipe that can be looked into, which the standard input may
			  not be */
	int file_requests, file_answers;
	int streams[3]; /* the program's ends */
};

/* The host sends this file again unless it is the one that it has. */
static void greet(void)
{
	AUTO(arena) struct arena arena = {0};
	wchar_t *path = ARENA_NEW(&arena, wchar_t, LONGEST_PATH);
	GetModuleFileNameW(NULL, path, LONGEST_PATH);
	AUTO_CLOSE int fd = file_open_regular(text_of_wide(&arena, path, -1));
	size_t size = file_stamp(fd).size;
	uint8_t *contents = ARENA_NEW(&arena, uint8_t, size), hash[HASH_SIZE] = {0};
	BCRYPT_ALG_HANDLE algorithm;
	if (read_exactly(fd, contents, size) &&
	    BCryptOpenAlgorithmProvider(&algorithm, BCRYPT_SHA256_ALGORITHM, NULL, 0) == 0) {
		BCryptHash(algorithm, NULL, 0, contents, size, hash, sizeof(hash));
		BCryptCloseAlgorithmProvider(algorithm, 0);
	}
	AUTO(buffer) struct buffer line = {0};
	put_text(&line, LINK_ANSWER LINK_GREETING " ");
	put_hex(&line, bytes_of(hash, sizeof(hash)));
	put_u8(&line, '\n');
	write(STDOUT_FILENO, line.items, line.count);
}

static DWORD WINAPI hear_host(void *context)
{
	struct relay *relay = context;
	uint8_t chunk[64 << 10];
	for (DWORD size;
	     ReadFile(handle_of(STDIN_FILENO), chunk, sizeof(chunk), &size, NULL) && size;)
		write(relay->from_host, chunk, size);
	return close(relay->from_host);
}

static int open_file(void *context, const struct file_request *request)
{
	struct relay *relay = context;
	return *request->path ? file_open_regular(request->path)
			      : recorder_open_file(&relay->session->recorder, request->object);
}

static DWORD WINAPI serve_files(void *context)
{
	struct relay *relay = context;
	files_serve(relay->file_requests, relay->file_answers,
		    (struct file_shelf){relay, open_file});
	return 0;
}

static DWORD WINAPI collect(void *context)
{
	struct relay *relay = context;
	error_free(session_run(relay->session));
	return close(relay->session->records);
}

static bool connect_channels(struct relay *relay, struct link *link)
{
	struct channel *channels = link->channels;
	struct session *session = relay->session;
	int *const pipes[][2] = {
		{&link->in, &relay->from_host},
		{&session->requests, &channels[CHANNEL_CAPTURE].sink},
		{&channels[CHANNEL_CAPTURE].source, &session->records},
		{&relay->file_requests, &channels[CHANNEL_FILES].sink},
		{&channels[CHANNEL_FILES].source, &relay->file_answers},
		{&relay->streams[0], &channels[CHANNEL_INPUT].sink},
		{&channels[CHANNEL_OUTPUT].source, &relay->streams[1]},
		{&channels[CHANNEL_ERRORS].source, &relay->streams[2]},
	};
	array_each(pipe, pipes) {
		int ends[2];
		if (pipe2(ends, O_CLOEXEC) < 0)
			return false;
		*(*pipe)[0] = ends[0];
		*(*pipe)[1] = ends[1];
	}
	for (int i = 0; i < 3; i++) {
		session->streams[i] = handle_of(relay->streams[i]);
		SetHandleInformation(handle_of(i), HANDLE_FLAG_INHERIT, 0);
	}
	/* A program that does not read its input must hold up nothing else. */
	return SetNamedPipeHandleState(handle_of(channels[CHANNEL_INPUT].sink),
				       &(DWORD){PIPE_NOWAIT}, NULL, NULL);
}

/* Returns whether the collection came to its end. */
static bool relay_until_hang_up(struct link *link, HANDLE collector)
{
	bool is_over = false;
	while (link_turn(link)) {
		if (!is_over && WaitForSingleObject(collector, 0) == WAIT_OBJECT_0) {
			is_over = true;
			link_cut_source(link, CHANNEL_OUTPUT);
			link_cut_source(link, CHANNEL_ERRORS);
		}
		link_keep_alive(link);
	}
	return is_over;
}

struct error *relay_serve(struct session *session)
{
	/* Its threads go on until the exit. */
	struct relay *relay = must_copy(&(struct relay){session}, sizeof(*relay));
	struct link link;
	link_init(&link, -1, STDOUT_FILENO);
	AUTO_HANDLE HANDLE collector = NULL;
	greet();
	if (!connect_channels(relay, &link) || !CreateThread(NULL, 0, hear_host, relay, 0, NULL) ||
	    !CreateThread(NULL, 0, serve_files, relay, 0, NULL) ||
	    !(collector = CreateThread(NULL, 0, collect, relay, 0, NULL)))
		return error_of_windows("cannot start", "the relay");
	bool is_over = relay_until_hang_up(&link, collector);
	link_deinit(&link);
	/* No thread of the target may be left suspended. */
	WaitForSingleObject(collector, FAREWELL_MS);
	if (!is_over)
		launch_end(&session->launch, STATUS_OWN_FAILURE);
	return NULL;
}
