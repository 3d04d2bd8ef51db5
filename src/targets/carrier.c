#include "targets/carrier.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum {
	USUAL_PATIENCE_MS = 1000,
	CHECK_PERIOD_MS = 5,
};

struct error *carrier_start(struct carrier *carrier, const char *command, const char *argument)
{
	carrier_end(carrier, USUAL_PATIENCE_MS);
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list words = {0};
	target_address_command(carrier->address, command, argument, &arena, &words);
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
		if (carrier->address->kind == CARRIER_WINDOWS)
			setpgid(0, 0);
		sigprocmask(SIG_SETMASK, carrier->signal_mask, NULL);
		execv("/bin/sh", (char *const *)words.items);
		_exit(STATUS_OWN_FAILURE);
	}
	close(sockets[1]);
	carrier->pid = pid;
	carrier->socket = sockets[0];
	return NULL;
}

static bool has_exited(pid_t pid, int patience_ms, int *status)
{
	for (; waitpid(pid, status, WNOHANG) == 0; patience_ms -= CHECK_PERIOD_MS) {
		if (patience_ms <= 0)
			return false;
		poll(NULL, 0, CHECK_PERIOD_MS);
	}
	return true;
}

int carrier_end(struct carrier *carrier, int patience_ms)
{
	pid_t pid = carrier->pid;
	int status = -1;
	if (!pid)
		return -1;
	carrier->pid = 0;
	close_descriptor(&carrier->socket);
	/* SIGTERM first, so that an ssh that asks for a password puts the terminal right. */
	if (!has_exited(pid, patience_ms, &status) && kill(pid, SIGTERM) == 0 &&
	    !has_exited(pid, USUAL_PATIENCE_MS, &status) && kill(pid, SIGKILL) == 0)
		waitpid(pid, &status, 0);
	return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}
