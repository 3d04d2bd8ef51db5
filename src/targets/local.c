#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/arena.h"
#include "targets/target.h"

/* Beside us in the build folder, or under libexec once installed. */
static struct error *find_collector(struct arena *arena, const char **path)
{
	AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	if (!self)
		return error_remedy(error_os(errno, "cannot read /proc/self/exe"),
				    "mount proc on /proc");
	AUTO_FREE char *folder = path_folder(self);
	array_each(place, ((const char *const[]){"", "/../libexec/attune"})) {
		*path = arena_format(arena, "%s%s/attune-collect", folder, *place);
		if (access(*path, X_OK) == 0)
			return NULL;
	}
	return error_remedy(
		error_new("cannot find attune-collect in '%s' or its ../libexec/attune", folder),
		"install attune again, or copy attune-collect beside attune");
}

struct error *target_start_local(struct target *target, const sigset_t *signal_mask)
{
	AUTO(arena) struct arena arena = {0};
	const char *path = NULL;
	TRY(find_collector(&arena, &path));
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
		_exit(125);
	}
	*target = (struct target){.carrier = pid};
	capture_writer_init(&target->requests, take_descriptor(&ours));
	return NULL;
}

void target_request(struct target *target, const struct record *request)
{
	capture_write(&target->requests, request);
	error_free(capture_flush(&target->requests, 0));
}

void target_deinit(struct target *target)
{
	if (target->carrier) {
		close(target_socket(target));
		waitpid(target->carrier, NULL, 0);
	}
	capture_reader_deinit(&target->records);
	capture_writer_deinit(&target->requests);
	*target = (struct target){0};
}
