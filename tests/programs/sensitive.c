/* Usage: sensitive SCENE. Prints whatever it notices that would not happen to it on its own. */
#include <errno.h>
#include <fcntl.h>

#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenes.h"
#include "spin.h"

static double wall_milliseconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void wait_for_nothing(int poller, int milliseconds)
{
	double start = wall_milliseconds();
	if (epoll_wait(poller, &(struct epoll_event){0}, 1, milliseconds) != 0)
		printf("epoll_wait failed: %s\n", strerror(errno));
	else if (wall_milliseconds() - start < milliseconds)
		puts("epoll_wait came back early");
}

/* Enters and leaves calls that the kernel never restarts, as fast as it can. */
static void polls(void)
{
	int poller = epoll_create1(0);
	sigset_t none;
	sigemptyset(&none);
	FOR_MILLISECONDS(300)
	{
		if (sigtimedwait(&none, NULL, &(struct timespec){0, 1000}) < 0 && errno != EAGAIN)
			printf("sigtimedwait failed: %s\n", strerror(errno));
		if (rand() % 100 == 0) /* NOLINT: any sequence will do */
			wait_for_nothing(poller, 1);
	}
}

/* A timeout must still end, though ignored signals come more often than that. */
static void ignores_signals(void)
{
	pid_t parent = getpid(), child = fork();
	while (child == 0 && kill(parent, SIGWINCH) == 0)
		usleep(20000);
	if (child == 0)
		_exit(0);
	wait_for_nothing(epoll_create1(0), 300);
	kill(child, SIGKILL);
}

static void sleeps_until_input(void)
{
	int poller = epoll_create1(0);
	epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &(struct epoll_event){EPOLLIN});
	SAY_READY();
	if (epoll_wait(poller, &(struct epoll_event){0}, 1, -1) != 1)
		printf("epoll_wait failed: %s\n", strerror(errno));
}

static void reads_zeros(void)
{
	static char zeros[8 << 20];
	int fd = open("/dev/zero", O_RDONLY);
	FOR_MILLISECONDS(150)
	{
		if (read(fd, zeros, sizeof(zeros)) != sizeof(zeros))
			puts("short read");
	}
}

static void writes_to_a_pipe(void)
{
	static char bytes[1 << 20];
	int ends[2];
	if (pipe(ends) == 0 && fork() == 0) {
		close(ends[1]);
		while (read(ends[0], bytes, sizeof(bytes)) > 0)
			continue;
		_exit(0);
	}
	FOR_MILLISECONDS(100)
	{
		if (write(ends[1], bytes, sizeof(bytes)) != sizeof(bytes))
			puts("short write");
	}
}

static volatile sig_atomic_t signals_seen;

static void count_signal(int number __attribute__((unused)), siginfo_t *info,
			 void *context __attribute__((unused)))
{
	signals_seen += info->si_value.sival_int == signals_seen && info->si_code == SI_QUEUE;
}

/* Until its input ends, every signal must arrive once, in order, with its value. */
static void signals_itself(void)
{
	sigaction(SIGRTMIN,
		  &(struct sigaction){.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO}, NULL);
	fcntl(STDIN_FILENO, F_SETFL, O_NONBLOCK);
	SAY_READY();
	for (int sent = 0; sent < 2000 || read(STDIN_FILENO, &(char){0}, 1) != 0; sent++) {
		sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = sent});
		if (signals_seen != sent + 1) {
			printf("signal %d went astray\n", sent);
			return;
		}
	}
}

static void expects_eintr(void)
{
	sigaction(SIGALRM,
		  &(struct sigaction){.sa_sigaction = count_signal, .sa_flags = SA_SIGINFO}, NULL);
	ualarm(20000, 20000);
	if (epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1) >= 0 || errno != EINTR)
		puts("a handled signal did not interrupt epoll_wait");
}

static void controls_a_job(void)
{
	pid_t child = fork();
	if (child == 0)
		for (;;)
			SPIN(1000);
	int status;
	kill(child, SIGSTOP);
	if (waitpid(child, &status, WUNTRACED) != child || !WIFSTOPPED(status))
		puts("the child did not stop");
	clockid_t clock;
	struct timespec before, after;
	clock_getcpuclockid(child, &clock);
	usleep(50000);
	clock_gettime(clock, &before);
	usleep(50000);
	clock_gettime(clock, &after);
	if (memcmp(&before, &after, sizeof(before)) != 0)
		puts("the child ran while it was stopped");
	kill(child, SIGCONT);
	if (waitpid(child, &status, WCONTINUED) != child || !WIFCONTINUED(status))
		puts("the child did not continue");
	kill(child, SIGTERM);
	if (waitpid(child, &status, 0) != child || WTERMSIG(status) != SIGTERM)
		puts("the child did not die of its signal");
}

int main(int argc, char **argv)
{
	PLAY(argc > 1 ? argv[1] : "", SCENE(polls), SCENE(ignores_signals),
	     SCENE(sleeps_until_input), SCENE(reads_zeros), SCENE(writes_to_a_pipe),
	     SCENE(signals_itself), SCENE(expects_eintr), SCENE(controls_a_job));
	return 2;
}
