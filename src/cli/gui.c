#include <fcntl.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "cli/plan_options.h"
#include "cli/verb.h"
#include "run/signals.h"
#include "server/server.h"

static const struct option_spec options[] = {
	{"result-dir", 'r', "DIR", "the result to open (default: list those here)"},
	{"port", 0, "N", "listen on this port of 127.0.0.1 (default: a free one)"},
	{"no-open", 0, NULL, "only print the address, and start no browser"},
	{0},
};

static void open_browser(const struct server *server, const sigset_t *signal_mask)
{
	if (!getenv("DISPLAY") && !getenv("WAYLAND_DISPLAY"))
		return;
	AUTO_FREE char *url =
		must_format("http://127.0.0.1:%u/%s/", server->port, server->gate.ticket);
	pid_t pid = fork();
	if (pid) {
		waitpid(pid, NULL, 0);
		return;
	}
	/* The browser outlives us, and Ctrl-C is not for it. */
	int nothing = open("/dev/null", O_RDWR);
	if (setsid() >= 0 && fork() == 0) {
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(nothing, fd);
		closefrom(STDERR_FILENO + 1);
		sigprocmask(SIG_SETMASK, signal_mask, NULL);
		execlp("xdg-open", "xdg-open", url, NULL);
	}
	_exit(0);
}

static struct error *serve(struct server *server, const struct signal_watch *signals)
{
	for (;;) {
		TRY(server_run(server, signals->fd));
		struct caught_signal caught = signal_watch_take(signals);
		if (caught.ends_collection)
			return NULL;
		if (caught.number == SIGTSTP)
			signal_watch_suspend();
	}
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	TRY(operands_end_at(arguments, 0));
	double port = 0;
	TRY(option_number(arguments, "port", 0, UINT16_MAX, &port));
	AUTO(signal_watch) struct signal_watch signals = {0};
	AUTO(server)
	struct server server = {
		.library = {option_text(arguments, "result-dir")},
		.launcher = {(const struct option_spec *const[]){target_options, sampling_options,
								 agent_options, storage_options,
								 NULL},
			     &signals.original_mask},
		.port = (uint16_t)port,
	};
	TRY(signal_watch_init(&signals));
	if (server.library.named)
		TRY(library_open_ahead(&server.library));
	TRY(server_listen(&server));
	printf("http://127.0.0.1:%u/%s/\n", server.port, server.gate.token);
	fflush(stdout);
	fputs("Whoever has this address can run programs as you. Ctrl-C ends the server.\n",
	      stderr);
	if (!option_given(arguments, "no-open"))
		open_browser(&server, &signals.original_mask);
	return serve(&server, &signals);
}

const struct verb gui_verb = {
	.name = "gui",
	.usage = "[-r DIR] [--port N] [--no-open]",
	.purpose = "explore results, and start analyses, in a browser",
	.grammar = {(const struct option_spec *const[]){options, NULL}},
	.examples = "  attune gui -r r000hs\n"
		    "  ssh -tL 7700:127.0.0.1:7700 server attune gui --port 7700\n",
	.run = run,
};
