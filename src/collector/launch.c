#include "collector/launch.h"

#include <errno.h>
#include <paths.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/vector.h"

static bool is_binary(const char *path)
{
	char start[80];
	AUTO_CLOSE int fd = file_open_regular(path);
	ssize_t size = read(fd, start, sizeof(start));
	return size > 0 && memchr(start, 0, size);
}

/* Returns the error. execvp alone would have the shell read a binary of another machine. */
static int execute_file(const char *path, char *const *arguments)
{
	execv(path, arguments);
	if (errno != ENOEXEC)
		return errno;
	if (!is_binary(path))
		execvp(path, arguments);
	return ENOEXEC;
}

/* The first on PATH that may be executed, or else the first that is there, or else NULL. */
static char *find_program(const char *name)
{
	if (!*name || strchr(name, '/'))
		return must_strdup(name);
	AUTO_FREE char *folders = must_strdup(getenv("PATH") ?: _PATH_DEFPATH);
	char *refused = NULL;
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = must_format("%s/%s", *folder ? folder : ".", name);
		struct stat status;
		if (stat(path, &status) < 0)
			continue;
		if (S_ISREG(status.st_mode) && access(path, X_OK) == 0) {
			free(refused);
			return must_strdup(path);
		}
		refused = refused ?: must_strdup(path);
	}
	return refused;
}

char *launch_find_program(const struct launch *launch)
{
	return find_program(launch->program);
}

static int execute(char *const *arguments)
{
	AUTO_FREE char *path = find_program(arguments[0]);
	return path ? execute_file(path, arguments) : ENOENT;
}

static _Noreturn void become_program(int gate, char *const *arguments,
				     const struct inherited_signals *signals)
{
	char go;
	if (read(gate, &go, 1) == 1) {
		sigaction(SIGCHLD, &signals->on_child, NULL);
		sigprocmask(SIG_SETMASK, &signals->mask, NULL);
		int code = execute(arguments);
		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(127);
}

struct error *launch_prepare(struct launch *launch, struct bytes command,
			     const struct inherited_signals *signals)
{
	AUTO_VECTOR text_list arguments = {0};
	for (struct cursor cursor = cursor_over(command); cursor_left(&cursor);)
		vector_push(&arguments, take_cstr(&cursor));
	if (!arguments.count)
		return error_new("the plan names no program");
	vector_push(&arguments, NULL);

	int gates[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gates) < 0)
		return error_os(errno, "cannot prepare to start the program");
	AUTO_CLOSE int ours = gates[0], theirs = gates[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_remedy(error_os(errno, "cannot start a process"),
				    "check the limit on processes: ulimit -u");
	if (pid == 0) {
		close(ours);
		become_program(theirs, (char *const *)arguments.items, signals);
	}
	*launch = (struct launch){
		.pid = pid, .gate = take_descriptor(&ours), .program = arguments.items[0]};
	return NULL;
}

static struct error *explain_failed_exec(const char *program, int code)
{
	struct stat status;
	bool exists = stat(program, &status) == 0, has_path = strchr(program, '/');
	if (exists && has_path && S_ISDIR(status.st_mode))
		code = EISDIR;
	struct error *error = error_os(code, "cannot run '%s'", program);
	error->kind = code == ENOENT || code == ENOTDIR ? ERROR_PROGRAM_NOT_FOUND
							: ERROR_PROGRAM_NOT_RUNNABLE;
	if (code == ENOENT && exists && has_path) {
		error->kind = ERROR_PROGRAM_NOT_RUNNABLE;
		return error_remedy(error,
				    "the file is there, but its interpreter is not; check its #! "
				    "line (also for a Windows line ending) or its dynamic loader");
	}
	if (code == ENOENT && exists)
		return error_remedy(error, "it is in this folder but not on PATH; write ./%s",
				    program);
	if (error->kind == ERROR_PROGRAM_NOT_FOUND)
		return error_remedy(error, "check the spelling, or give the program's full path");
	if (code == EACCES)
		return error_remedy(
			error,
			"make it executable (chmod +x), on a file system not mounted noexec");
	if (code == ENOEXEC)
		return error_remedy(
			error,
			"it is damaged, or built for another machine; build it again for this one");
	return error_remedy(error, "name a program that runs from the shell on this machine");
}

struct error *launch_release(struct launch *launch)
{
	return launch_open_gate(launch) ?: launch_confirm(launch);
}

struct error *launch_open_gate(const struct launch *launch)
{
	return send(launch->gate, "", 1, MSG_NOSIGNAL) == 1
		       ? NULL
		       : error_os(errno, "cannot start '%s'", launch->program);
}

struct error *launch_confirm(const struct launch *launch)
{
	int code;
	/* A successful exec closes the other end. */
	if (TEMP_FAILURE_RETRY(recv(launch->gate, &code, sizeof(code), MSG_WAITALL)) ==
	    sizeof(code))
		return explain_failed_exec(launch->program, code);
	return NULL;
}

static uint64_t timeval_ns(struct timeval time)
{
	return timespec_ns((struct timespec){time.tv_sec, time.tv_usec * 1000});
}

bool launch_reap(struct launch *launch)
{
	int status;
	struct rusage usage;
	if (!launch->has_ended && wait4(launch->pid, &status, WNOHANG, &usage) == launch->pid) {
		launch->has_ended = true;
		launch->exit_status =
			WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
		launch->cpu_time = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
	}
	return launch->has_ended;
}

void launch_deinit(struct launch *launch)
{
	if (launch->pid)
		close_descriptor(&launch->gate);
}
