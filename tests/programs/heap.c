/* Allocations whose sizes and stacks are known. */
#undef _GNU_SOURCE
#define _GNU_SOURCE
#include <alloca.h>
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../api/attune.h"
#include "scenes.h"
#include "spin.h"

#define MEGABYTE ((size_t)1 << 20)

static void *volatile last;
static volatile size_t too_much = SIZE_MAX / 2;

static KEPT void leaks(void)
{
	for (int i = 0; i < 100; i++)
		last = malloc(1000); /* the leak */
}

static KEPT void churns(long count)
{
	for (long i = 0; i < count; i++)
		free(last = malloc(24));
	STAY_ON_STACK();
}

static KEPT void each_kind(void)
{
	void *block;
	free(last = calloc(10, 100));
	free(last = aligned_alloc(64, 128));
	free(last = memalign(32, 50));
	free(last = valloc(5));
	free(last = posix_memalign(&block, 16, 7) ? NULL : block);
	free(last = malloc(too_much));
	STAY_ON_STACK();
}

static KEPT void grows(void)
{
	last = realloc(NULL, 10);
	last = realloc(last, 5000);
	errno = 0;
	printf("%d\n", !realloc(last, too_much) && errno == ENOMEM);
}

static KEPT void peaks(void)
{
	last = malloc(8 * MEGABYTE);
	usleep(30000);
	free(last);
	STAY_ON_STACK();
}

static KEPT void comes_later(void)
{
	usleep(150000);
	last = malloc(MEGABYTE);
}

static void blocks(void)
{
	leaks();
	churns(10000);
	each_kind();
	grows();
	peaks();
	comes_later();
}

static KEPT char *maps(size_t size, int protection)
{
	char *address = mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	STAY_ON_STACK();
	return address;
}

static KEPT void commits(char *address, size_t size)
{
	mprotect(address, size, PROT_READ | PROT_WRITE);
	STAY_ON_STACK();
}

static KEPT void remaps(char *address)
{
	last = mremap(address, MEGABYTE, too_much, 0);
	last = mremap(address, MEGABYTE, 3 * MEGABYTE, MREMAP_MAYMOVE);
}

static void mappings(void)
{
	munmap(maps(10 * MEGABYTE, PROT_WRITE) + 4 * MEGABYTE, 2 * MEGABYTE);
	char *reserved = maps(100 * MEGABYTE, PROT_NONE);
	commits(reserved, 5 * MEGABYTE);
	commits(reserved, 6 * MEGABYTE);
	last = mmap(reserved, MEGABYTE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	remaps(maps(MEGABYTE, PROT_READ));
}

/* Each leaves the stack just as the other does, but for a return address or a frame pointer. */
static KEPT void takes(size_t size)
{
	free(last = malloc(size));
	STAY_ON_STACK();
}

static KEPT void between(size_t size, size_t room)
{
	last = alloca(room);
	takes(size);
	STAY_ON_STACK();
}

static KEPT void by_left(size_t room)
{
	between(1, room);
	STAY_ON_STACK();
}

static KEPT void by_right(size_t room)
{
	between(1000, room);
	STAY_ON_STACK();
}

static KEPT void by_detour(size_t room)
{
	by_right(room);
	STAY_ON_STACK();
}

static KEPT void descends(long depth)
{
	if (depth)
		descends(depth - 1);
	else
		takes(7);
	STAY_ON_STACK();
}

static KEPT void handler(int number)
{
	takes(number);
	STAY_ON_STACK();
}

static void stacks(void)
{
	for (size_t i = 0; i < 1000; i++) {
		by_left(16 * (i % 7) + 8);
		by_right(16 * (i % 5) + 8);
		by_detour(16 * (i % 3) + 8);
	}
	descends(500);
	descends(2000);
	sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler}, NULL);
	raise(SIGUSR1);
	STAY_ON_STACK();
}

static void *volatile passed[64];

static KEPT void *trades(void *unused)
{
	for (long i = 0; i < 200000; i++)
		free(__atomic_exchange_n(&passed[i % 64], malloc(40), __ATOMIC_ACQ_REL));
	return unused;
}

static void threads(void)
{
	for (int round = 0; round < 2; round++) {
		pthread_t team[3];
		for (int i = 0; i < 3; i++)
			pthread_create(&team[i], NULL, trades, NULL);
		for (int i = 0; i < 3; i++)
			pthread_join(team[i], NULL);
	}
}

static void forks(void)
{
	leaks();
	if (fork() == 0) {
		free(last);
		churns(50);
		_exit(0);
	}
	wait(NULL);
	churns(7);
}

static KEPT void keeps_many(void)
{
	for (int i = 0; i < 200000; i++)
		last = malloc(100);
}

static void many(void)
{
	churns(2000000);
	keeps_many();
	peaks();
}

static void tasks(void)
{
	attune_task_begin("outer");
	takes(10);
	attune_task_begin("inner");
	takes(200);
	attune_task_end();
	attune_task_end();
	attune_pause();
	leaks();
	attune_resume();
	takes(3000);
}

/* Until its input ends. */
static void lasts(void)
{
	SAY_READY();
	while (getchar() != EOF)
		churns(1);
	churns(1000000);
	puts("done");
}

int main(int count, char **words)
{
	(void)count;
	PLAY(words[1], SCENE(blocks), SCENE(mappings), SCENE(stacks), SCENE(threads), SCENE(forks),
	     SCENE(many), SCENE(tasks), SCENE(lasts));
	return 2;
}
