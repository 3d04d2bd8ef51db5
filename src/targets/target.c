#include "targets/target.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "targets/parts.h"
#include "targets/remote.h"

static struct error *start_here(struct target *target, const sigset_t *signal_mask)
{
	AUTO(arena) struct arena arena = {0};
	const char *folder = NULL;
	TRY(find_collector_folder(NULL, &arena, &folder));
	const char *path = arena_format(&arena, "%s/" COLLECTOR_NAME, folder);
	int sockets[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) < 0)
		return error_os(errno, "cannot connect to the collector");
	AUTO_CLOSE int ours = sockets[0], theirs = sockets[1];
	const char *arguments[] = {path, "--socket", arena_format(&arena, "%d", theirs), NULL};
	/* Not posix_spawn, which leaves the C library's own signals ignored in its child. */
	pid_t pid = fork();
	if (pid < 0)
		return error_remedy(error_os(errno, "cannot start the collector"),
				    "check the limit on processes: ulimit -u");
	if (pid == 0) {
		fcntl(theirs, F_SETFD, 0);
		sigprocmask(SIG_SETMASK, signal_mask, NULL);
		execv(path, (char *const *)arguments);
		_exit(STATUS_OWN_FAILURE);
	}
	*target = (struct target){.collector = pid};
	capture_writer_init(&target->requests, take_descriptor(&ours));
	return NULL;
}

struct error *target_start(struct target *target, const struct target_setup *setup)
{
	*target = (struct target){.requests.socket = -1};
	return setup->address.kind ? remote_start(target, setup)
				   : start_here(target, setup->signal_mask);
}

void target_request(struct target *target, const struct record *request)
{
	capture_write(&target->requests, request);
	error_free(capture_flush(&target->requests, 0));
}

struct error *target_explain_end(const struct target *target)
{
	if (target->remote && target->remote->is_broken)
		return error_remedy(error_new("the link to %s broke", target->remote->address.text),
				    "what had arrived can be read; a program that attune launched "
				    "there is ended");
	return error_remedy(
		error_new("the collector ended without warning; what it profiled runs on"),
		"see whether it was killed for lack of memory (dmesg); what it had "
		"collected can be read");
}

struct far_files *target_files(const struct target *target)
{
	return target->remote ? &target->remote->fetcher.files : NULL;
}

void target_stop_fetching(const struct target *target)
{
	if (target->remote)
		shutdown(target->remote->fetcher.socket, SHUT_RDWR);
}

void target_deinit(struct target *target)
{
	/* Or the relay would take the end of the capture for one that is in order. */
	if (target->remote)
		shutdown(target->remote->carrier.socket, SHUT_RDWR);
	if (target->collector || target->remote)
		close_descriptor(&target->requests.socket);
	if (target->remote)
		remote_destroy(target->remote);
	else if (target->collector)
		waitpid(target->collector, NULL, 0);
	capture_reader_deinit(&target->records);
	capture_writer_deinit(&target->requests);
	*target = (struct target){0};
}
