#include "collector/offspring.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/map.h"
#include "engines/procfs.h"

#define GRACE (3 * NS_PER_SECOND)

enum {
	CHECK_PERIOD_MS = 20
};

void offspring_adopt(void)
{
	prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Returns whether any is left. */
static bool reap(void)
{
	pid_t pid;
	while ((pid = waitpid(-1, NULL, WNOHANG)) > 0)
		continue;
	return pid == 0;
}

void offspring_reap(void)
{
	reap();
}

/* Only children, whose numbers cannot pass to others. Theirs become ours as they end. */
void offspring_end(void)
{
	AUTO(map) struct map asked = {0};
	AUTO_VECTOR id_list pids = {0};
	for (uint64_t start = clock_now(); reap() && clock_now() < start + 2 * GRACE;
	     poll(NULL, 0, CHECK_PERIOD_MS)) {
		bool is_late = clock_now() >= start + GRACE;
		pids.count = 0;
		procfs_list_processes(&pids);
		vector_each(pid, &pids) {
			struct task_status status;
			if ((is_late || !map_get(&asked, *pid)) &&
			    procfs_read_status(*pid, &status) &&
			    (pid_t)status.parent_pid == getpid()) {
				kill((pid_t)*pid, is_late ? SIGKILL : SIGTERM);
				map_put(&asked, *pid, true);
			}
		}
	}
}

static _Noreturn void discard(const int pipes[2])
{
	struct pollfd watched[2];
	for (int i = 0; i < 2; i++)
		watched[i] = (struct pollfd){dup2(pipes[i], i), POLLIN};
	for (int i = 0; i < 2; i++)
		if (watched[i].fd < 0)
			close(i);
	closefrom(2);
	char ignored[4096];
	while (MAX(watched[0].fd, watched[1].fd) >= 0 && poll(watched, 2, -1) > 0)
		array_each(pipe, watched)
			if (pipe->revents && read(pipe->fd, ignored, sizeof(ignored)) <= 0)
				pipe->fd = -1;
	_exit(0);
}

/* Or a daemon that the program has left would die of its next message. */
void offspring_discard_output(int pipes[2])
{
	if (MAX(pipes[0], pipes[1]) >= 0 && fork() == 0)
		discard(pipes);
	close_descriptor(&pipes[0]);
	close_descriptor(&pipes[1]);
}
