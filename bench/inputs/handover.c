/* Two threads hand a token to and fro, 200,000 times in all. */
#define _GNU_SOURCE 1
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stddef.h>

enum {
	HANDOVERS = 200000
};

static sem_t token[2];

static void *play(void *side)
{
	sem_t *own = side, *other = own == token ? token + 1 : token;
	for (int turn = 0; turn < HANDOVERS / 2; turn++) {
		sem_wait(own);
		sem_post(other);
	}
	return NULL;
}

int main(void)
{
	cpu_set_t one;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	sem_init(&token[0], 0, 1);
	sem_init(&token[1], 0, 0);
	pthread_t partner;
	pthread_create(&partner, NULL, play, &token[1]);
	play(&token[0]);
	return pthread_join(partner, NULL);
}
