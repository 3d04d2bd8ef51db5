/* Threads and processes that spin for 50, 100, 150 and 200 milliseconds. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static OPAQUE void in_main_thread(void)
{
	SPIN(50);
}

static void *in_worker(void *name)
{
	prctl(PR_SET_NAME, name);
	SPIN(100);
	return NULL;
}

static OPAQUE void in_forked_child(void)
{
	SPIN(150);
}

static OPAQUE void after_exec(void)
{
	SPIN(200);
}

static void *execute(void *program)
{
	execl(program, program, "again", NULL);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	if (argc > 1) {
		after_exec();
	} else if (fork() == 0) {
		in_forked_child();
		pthread_create(&thread, NULL, execute, argv[0]);
		pthread_join(thread, NULL);
	} else {
		pthread_create(&thread, NULL, in_worker, "worker");
		in_main_thread();
		pthread_join(thread, NULL);
		wait(NULL);
	}
	return 0;
}
