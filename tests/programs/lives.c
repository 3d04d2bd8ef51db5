/* Usage: lives SCENE [ARGUMENT]. Threads and processes that come and go in awkward ways. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenes.h"
#include "spin.h"

static char **arguments;

static OPAQUE void spin(double milliseconds)
{
	SPIN(milliseconds);
}

static void *work(void *milliseconds)
{
	spin((double)(long)milliseconds);
	return NULL;
}

static pthread_t start(void *(*run)(void *), long argument)
{
	pthread_t thread;
	if (pthread_create(&thread, NULL, run, (void *)argument) != 0)
		exit(1);
	return thread;
}

static void print_cpu_seconds(int whose)
{
	struct rusage used;
	getrusage(whose, &used);
	printf("%f\n", (double)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) +
			       (double)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1e6);
	fflush(stdout);
}

static void wait_for_a_line(void)
{
	SAY_READY();
	if (getchar() == EOF)
		exit(1);
}

static void thousand_children(void)
{
	for (int i = 0; i < 1000; i++) {
		if (i >= 2)
			wait(NULL);
		if (fork() == 0) {
			spin(5);
			_exit(0);
		}
	}
	while (wait(NULL) > 0)
		continue;
	print_cpu_seconds(RUSAGE_CHILDREN);
}

static OPAQUE void burst(void)
{
	SPIN_FINELY(0.4);
}

/* With the timer's slack, a round takes just over 2 ms, so a tick of 1 ms can end every sleep. */
static void burst_and_sleep(void)
{
	for (int i = 0; i < 1500; i++) {
		struct timespec until;
		clock_gettime(CLOCK_MONOTONIC, &until);
		long nanoseconds = until.tv_nsec + 1955000;
		until = (struct timespec){until.tv_sec + nanoseconds / 1000000000,
					  nanoseconds % 1000000000};
		burst();
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
	}
}

static void bursts(void)
{
	burst_and_sleep();
	print_cpu_seconds(RUSAGE_SELF);
}

/* When the run is no longer young, and behind a thread that gives the CPU's ticks no gap. */
static void late_bursts(void)
{
	pthread_t steady = start(work, 6000);
	usleep(3500000);
	burst_and_sleep();
	print_cpu_seconds(RUSAGE_THREAD);
	pthread_join(steady, NULL);
}

static void brief(void)
{
	spin(100);
	STAY_ON_STACK();
}

static void vforks(void)
{
	if (vfork() == 0) { /* NOLINT: the test is about vfork */
		spin(100);  /* NOLINT */
		execl(arguments[0], arguments[0], "brief", NULL);
		_exit(1);
	}
	wait(NULL);
	spin(100);
	STAY_ON_STACK();
}

static void *work_on_request(void *milliseconds)
{
	wait_for_a_line();
	return work(milliseconds);
}

static void main_exits_first(void)
{
	start(arguments[2] ? work_on_request : work, 150);
	pthread_exit(NULL);
}

static void renames_itself(void)
{
	prctl(PR_SET_NAME, arguments[2]);
	brief();
}

static void *sleep_for_good(void *unused)
{
	prctl(PR_SET_NAME, "idle");
	pause();
	return unused;
}

static void *do_nothing(void *unused)
{
	return unused;
}

static void *keep_starting_threads(void *unused)
{
	for (;;) {
		pthread_detach(start(do_nothing, 0));
		usleep(2000);
	}
	return unused;
}

/* At each line of its input: an old thread, a new thread and a new child spin for 100 ms each. */
static void serves(void)
{
	for (;;) {
		wait_for_a_line();
		spin(100);
		pthread_join(start(work, 100), NULL);
		if (fork() == 0) {
			execl(arguments[0], arguments[0], "brief", NULL);
			_exit(1);
		}
		wait(NULL);
	}
}

static void *work_in_relays(void *unused)
{
	for (;;) {
		wait_for_a_line();
		for (int i = 0; i < 40; i++)
			pthread_join(start(work, 10), NULL);
	}
	return unused;
}

/* 600 threads that sleep, new ones all the time, and at each line 40 that spin for 10 ms. */
static void crowd(void)
{
	for (int i = 0; i < 600; i++)
		start(sleep_for_good, 0);
	start(keep_starting_threads, 0);
	work_in_relays(NULL);
}

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;

static void *work_when_let_in(void *milliseconds)
{
	pthread_rwlock_rdlock(&gate);
	return work(milliseconds);
}

/* Keeps starting threads until its input has a line. Then each spins for 3 ms. */
static void swells(void)
{
	static pthread_t threads[400];
	int count = 0;
	pthread_rwlock_wrlock(&gate);
	SAY_READY();
	while (count < 400 && !poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, 0)) {
		threads[count++] = start(work_when_let_in, 3);
		usleep(100);
	}
	getchar();
	print_cpu_seconds(RUSAGE_SELF);
	pthread_rwlock_unlock(&gate);
	while (count > 0)
		pthread_join(threads[--count], NULL);
	print_cpu_seconds(RUSAGE_SELF);
}

int main(int argc, char **argv)
{
	arguments = argv;
	PLAY(argc > 1 ? argv[1] : "", SCENE(thousand_children), SCENE(bursts), SCENE(late_bursts),
	     SCENE(brief), SCENE(vforks), SCENE(main_exits_first), SCENE(renames_itself),
	     SCENE(serves), SCENE(crowd), SCENE(swells));
	return 2;
}
