#include "collector/alone.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/reader.h"
#include "capture/writer.h"
#include "collector/collector.h"

struct saver {
	struct capture_reader records;
	struct capture_writer copy;
	int status;
	bool has_started;
};

static void saver_deinit(struct saver *saver)
{
	capture_reader_deinit(&saver->records);
	capture_writer_deinit(&saver->copy);
}

static struct error *save_record(void *context, const struct record *record, int fd)
{
	struct saver *saver = context;
	close_descriptor(&fd);
	if (record->type == RECORD_FAILURE)
		return error_of_failure(&record->failure);
	const char *key = record->type == RECORD_FACT ? record->fact.key : "";
	saver->has_started |= text_equal(key, fact_name(FACT_start_time));
	if (text_equal(key, fact_name(FACT_exit_status)))
		saver->status = (int)record->fact.number;
	capture_write(&saver->copy, record);
	return NULL;
}

static struct error *send_plan(int socket, char *const *command, struct capture_writer *copy)
{
	AUTO(buffer) struct buffer words = {0}, quoted = {0};
	for (; *command; command++) {
		put_cstr(&words, *command);
		put_text(&quoted, quoted.count ? " " : "");
		put_shell_word(&quoted, *command);
	}
	capture_write_text(copy, FACT_command, buffer_text(&quoted));
	struct plan plan = {buffer_bytes(&words), .interval = NS_PER_MS,
			    .stack_limit = DEFAULT_STACK_LIMIT, .wants_precise_lines = true,
			    .wishes = WISH_CPI};
	AUTO(capture_writer) struct capture_writer requests;
	capture_writer_init(&requests, socket);
	capture_write(&requests, &(struct record){REQUEST_START, .plan = plan});
	return capture_flush(&requests, 0);
}

static struct error *save(struct saver *saver, int socket, FILE *file, char *const *command)
{
	struct buffer *unsaved = &saver->copy.unsent;
	TRY(send_plan(socket, command, &saver->copy));
	while (!saver->records.at_end) {
		TRY(capture_receive(&saver->records, socket));
		TRY(capture_pass_on(&saver->records, (struct record_sink){saver, save_record}));
		if (fwrite(unsaved->items, 1, unsaved->count, file) < unsaved->count ||
		    fflush(file))
			return error_remedy(error_os(errno, "cannot write the capture"),
					    "make room; the program runs on");
		unsaved->count = 0;
	}
	return NULL;
}

static struct error *serve_and_save(struct saver *saver, FILE *file, char *const *command)
{
	int sockets[2];
	pid_t collector =
		socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0 ? -1 : fork();
	if (collector < 0)
		return error_os(errno, "cannot start the collector");
	close(sockets[!!collector]);
	if (!collector)
		_exit(collector_serve(sockets[1]) != NULL);
	/* The terminal sends these to the program too, whose end is then saved. */
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	struct error *error = save(saver, sockets[0], file, command);
	close(sockets[0]);
	waitpid(collector, NULL, 0);
	return error;
}

struct error *collect_into_file(const char *path, char *const *command, int *status)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "w");
	if (!file)
		return error_remedy(error_os(errno, "cannot create '%s'", path),
				    "give -o a new file, in a folder that you can write to");
	AUTO(saver) struct saver saver = {0};
	capture_writer_init(&saver.copy, -1);
	struct error *error = serve_and_save(&saver, file, command);
	fclose(file);
	if (!saver.has_started)
		unlink(path);
	*status = saver.status;
	return error;
}
