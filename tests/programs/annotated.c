/* Uses attune's own header, at the limits of the agent. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../api/attune.h"
#include "scenes.h"
#include "spin.h"

static OPAQUE void computes(void)
{
	SPIN_FINELY(100);
}

static OPAQUE void prepares(void)
{
	SPIN_FINELY(50);
}

static void nests(void)
{
	attune_task_begin("batch");
	prepares();
	attune_task_begin("=step <b>\xff");
	computes();
	attune_task_end();
	attune_task_begin("nap");
	usleep(100000);
	attune_task_end();
	attune_task_end();
	attune_counter("Left over", -1.5);
	prepares();
}

static void *serve(void *unused)
{
	for (int i = 0; i < 1000; i++) {
		attune_task_begin("served");
		attune_task_end();
	}
	return unused;
}

static void family(void)
{
	attune_task_begin("parent");
	for (int round = 0; round < 5; round++) {
		pthread_t thread;
		pthread_create(&thread, NULL, serve, NULL);
		pthread_join(thread, NULL);
		if (fork() == 0) {
			serve(NULL);
			attune_task_end();
			execlp("true", "true", NULL);
		}
		wait(NULL);
	}
	attune_task_end();
}

/* More than the ring holds, once its input has ended. */
static void floods(void)
{
	attune_mark("ready");
	SAY_READY();
	getchar();
	for (int i = 0; i < 300; i++)
		serve(NULL);
	puts("done");
}

static void too_deep(void)
{
	for (int i = 0; i < 300; i++)
		attune_task_begin("level");
	for (int i = 0; i < 300; i++)
		attune_task_end();
	serve(NULL);
}

int main(int count, char **words)
{
	(void)count;
	PLAY(words[1], SCENE(nests), SCENE(family), SCENE(floods), SCENE(too_deep));
	return 2;
}
