#include "collector/root.h"

#include <errno.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"

struct error *root_init(struct root *root, struct bytes command,
			const struct inherited_signals *signals, pid_t *pid)
{
	*root = (struct root){.handle = -1};
	if (command.size) {
		TRY(launch_prepare(&root->launch, command, signals));
		*pid = root->launch.pid;
	}
	root->pid = *pid;
	if (root->pid)
		root->handle = (int)syscall(SYS_pidfd_open, root->pid, 0);
	return NULL;
}

void root_deinit(struct root *root)
{
	launch_deinit(&root->launch);
	if (root->pid)
		close_descriptor(&root->handle);
}

static bool read_cpu_clock(pid_t pid, uint64_t *cpu_time)
{
	clockid_t clock;
	struct timespec time;
	if (!pid || clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) < 0)
		return false;
	*cpu_time = timespec_ns(time);
	return true;
}

void root_begin(struct root *root)
{
	read_cpu_clock(root->pid, &root->cpu_time_before);
}

bool root_has_ended(const struct root *root)
{
	if (root->handle >= 0 || !root->pid)
		return poll(&(struct pollfd){root->handle, POLLIN}, 1, 0) > 0;
	siginfo_t info = {0};
	if (root->launch.pid && waitid(P_PID, root->pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0)
		return info.si_pid && info.si_code != CLD_TRAPPED;
	return kill(root->pid, 0) < 0 && errno == ESRCH;
}

void root_signal(const struct root *root, int signal)
{
	bool is_of_keys = signal == SIGINT || signal == SIGQUIT;
	if (root->launch.pid && !root->launch.has_ended)
		kill(root->leads_group && is_of_keys ? -root->pid : root->pid, signal);
}

void root_give_own_group(struct root *root)
{
	root->leads_group = root->launch.pid && setpgid(root->pid, root->pid) == 0;
}

bool root_cpu_time(struct root *root, uint64_t *cpu_time)
{
	bool has_ended = root_has_ended(root);
	if (has_ended && root->launch.pid && launch_reap(&root->launch))
		*cpu_time = root->launch.cpu_time;
	else if (has_ended || !read_cpu_clock(root->pid, cpu_time))
		return false;
	*cpu_time -= MIN(*cpu_time, root->cpu_time_before);
	return true;
}
