#include "targets/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/memory.h"
#include "targets/deploy.h"

enum {
	LONGEST_SILENCE_SECONDS = 30,
	/* For the relay to end what it has started. */
	CARRIER_PATIENCE_MS = 8000,
	CARRIER_CHECK_MS = 5,
};

static struct error *start_carrier(struct target *target, const struct target_setup *setup)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list words = {0};
	target_address_shell(&setup->address, &arena, &words);
	int sockets[2];
	pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0 ? -1 : fork();
	if (pid < 0)
		return error_remedy(error_os(errno, "cannot start a process"),
				    "check the limits on processes and files: ulimit -u -n");
	if (pid == 0) {
		dup2(sockets[1], STDIN_FILENO);
		dup2(sockets[1], STDOUT_FILENO);
		/* The terminal's keys are for the program, and must not cut the way to it. */
		signal(SIGINT, SIG_IGN);
		signal(SIGQUIT, SIG_IGN);
		sigprocmask(SIG_SETMASK, setup->signal_mask, NULL);
		execv("/bin/sh", (char *const *)words.items);
		_exit(STATUS_OWN_FAILURE);
	}
	close(sockets[1]);
	target->carrier = pid;
	target->remote->socket = sockets[0];
	return NULL;
}

static void *carry(void *context)
{
	struct remote *remote = context;
	struct link *link = &remote->link;
	while (link_turn(link) && link->silent_seconds < LONGEST_SILENCE_SECONDS)
		continue;
	remote->is_broken = !link->channels[CHANNEL_CAPTURE].has_ended;
	shutdown(remote->socket, SHUT_WR);
	link_deliver_rest(link);
	link_deinit(link);
	return NULL;
}

static struct error *start_link(struct target *target, const struct target_setup *setup)
{
	struct remote *remote = target->remote;
	struct link *link = &remote->link;
	link_init(link, remote->socket, remote->socket);
	capture_writer_init(&target->requests, link_open_channel(link, CHANNEL_CAPTURE));
	fetcher_init(&remote->fetcher, link_open_channel(link, CHANNEL_FILES), remote->name);
	if (setup->plan->command.size) {
		link->channels[CHANNEL_INPUT].source = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
		link->channels[CHANNEL_OUTPUT].sink = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	}
	link->channels[CHANNEL_ERRORS].sink = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0);
	/* In the background, reading the terminal then ends the input and suspends nobody. */
	sigset_t all_signals;
	sigfillset(&all_signals);
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all_signals);
	int code = pthread_create(&remote->thread, &attributes, carry, remote);
	pthread_attr_destroy(&attributes);
	remote->has_thread = !code;
	return code ? error_remedy(error_os(code, "cannot start a thread"),
				   "check the limits on processes and memory: ulimit -u -v")
		    : NULL;
}

struct error *remote_start(struct target *target, const struct target_setup *setup)
{
	target->remote = must_calloc(1, sizeof(*target->remote));
	*target->remote = (struct remote){setup->address.text, -1, .fetcher.socket = -1};
	TRY(start_carrier(target, setup));
	AUTO(shell)
	struct shell shell = {target->remote->socket, setup->interruption, setup->address.text};
	TRY(deploy_relay(&shell, &setup->address, setup->plan));
	return start_link(target, setup);
}

static bool has_exited(pid_t carrier, int patience_ms)
{
	for (; waitpid(carrier, NULL, WNOHANG) == 0; patience_ms -= CARRIER_CHECK_MS) {
		if (patience_ms <= 0)
			return false;
		poll(NULL, 0, CARRIER_CHECK_MS);
	}
	return true;
}

void remote_destroy(struct remote *remote, pid_t carrier)
{
	if (remote->has_thread)
		pthread_join(remote->thread, NULL);
	close_descriptor(&remote->socket);
	bool may_answer =
		remote->has_thread && remote->link.silent_seconds < LONGEST_SILENCE_SECONDS;
	/* SIGTERM first, so that an ssh that asks for a password puts the terminal right. */
	if (carrier && !has_exited(carrier, may_answer ? CARRIER_PATIENCE_MS : 0) &&
	    kill(carrier, SIGTERM) == 0 && !has_exited(carrier, CARRIER_PATIENCE_MS / 8) &&
	    kill(carrier, SIGKILL) == 0)
		waitpid(carrier, NULL, 0);
	fetcher_deinit(&remote->fetcher);
	free(remote);
}
