#include "run/signals.h"

#include <errno.h>
#include <sys/signalfd.h>

static const int watched[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGTSTP};

struct error *signal_watch_init(struct signal_watch *watch)
{
	sigset_t blocked;
	sigemptyset(&blocked);
	array_each(number, watched)
		sigaddset(&blocked, *number);
	/* Under nohup, a hang-up ends nothing. */
	struct sigaction on_hang_up;
	if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler == SIG_IGN)
		sigdelset(&blocked, SIGHUP);
	watch->fd = signalfd(-1, &blocked, SFD_CLOEXEC | SFD_NONBLOCK);
	if (watch->fd < 0)
		return error_remedy(error_os(errno, "cannot watch for signals"),
				    "raise the limit on open files: ulimit -n");
	sigprocmask(SIG_BLOCK, &blocked, &watch->original_mask);
	watch->is_active = true;
	return NULL;
}

void signal_watch_deinit(struct signal_watch *watch)
{
	if (!watch->is_active)
		return;
	while (signal_watch_take(watch).number)
		continue;
	sigprocmask(SIG_SETMASK, &watch->original_mask, NULL);
	close(watch->fd);
	watch->is_active = false;
}

struct caught_signal signal_watch_take(const struct signal_watch *watch)
{
	struct signalfd_siginfo info;
	if (read(watch->fd, &info, sizeof(info)) != sizeof(info))
		return (struct caught_signal){0};
	int number = (int)info.ssi_signo;
	return (struct caught_signal){
		.number = number,
		.ends_collection = number != SIGUSR1 && number != SIGUSR2 && number != SIGTSTP,
		/* A hang-up goes to the session's leader alone. */
		.reached_program = info.ssi_code == SI_KERNEL && number != SIGHUP,
	};
}

void signal_watch_suspend(void)
{
	sigset_t stop;
	sigemptyset(&stop);
	sigaddset(&stop, SIGTSTP);
	raise(SIGTSTP);
	sigprocmask(SIG_UNBLOCK, &stop, NULL);
	sigprocmask(SIG_BLOCK, &stop, NULL);
}
