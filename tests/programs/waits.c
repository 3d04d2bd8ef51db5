/* Plants waits. A scene prints "NAME SECONDS" for what it has timed itself. */
#define _GNU_SOURCE 1
#include <alloca.h>
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenes.h"
#include "team.h"

enum {
	BRIEFLY = 60000
};

static double long_nap_time, short_nap_time, other_short_nap_time, tiny_nap_time;

#define NAP(name)                                 \
	static OPAQUE void name(int microseconds) \
	{                                         \
		double start = now();             \
		usleep(microseconds);             \
		name##_time += now() - start;     \
	}

/* Their frames are alike, so only their whole stacks tell them apart. */
NAP(long_nap)
NAP(short_nap)
NAP(other_short_nap)
NAP(tiny_nap)

static void naps(void)
{
	for (int round = 0; round < 20; round++) {
		long_nap(20000);
		for (int turn = 0; turn < 60; turn++) {
			short_nap(500);
			if (turn % 2)
				other_short_nap(500);
			tiny_nap(150);
			SPIN_FINELY(0.05);
		}
	}
	printf("long_nap %f\nshort_nap %f\nother_short_nap %f\ntiny_nap %f\n", long_nap_time,
	       short_nap_time, other_short_nap_time, tiny_nap_time);
}

static sem_t turns[2];
static double first_kind_time, second_kind_time;

#define TURN(name)                            \
	static OPAQUE void name(void)         \
	{                                     \
		double start = now();         \
		sem_post(&turns[1]);          \
		sem_wait(&turns[0]);          \
		name##_time += now() - start; \
	}

TURN(first_kind)
TURN(second_kind)

static void answer(void)
{
	for (long turn = 0; sem_wait(&turns[1]) == 0; turn++) {
		SPIN_FINELY(turn % 4 ? 0.02 : 0.12);
		sem_post(&turns[0]);
	}
}

/* Too many for a stack each. */
static void storm(void)
{
	start("answerer", answer);
	for (int round = 0; round < 8000; round++) {
		first_kind();
		for (int turn = 0; turn < 3; turn++)
			second_kind();
	}
	printf("first_kind %f\nsecond_kind %f\n", first_kind_time, second_kind_time);
}

static pthread_mutex_t the_mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t the_rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_barrier_t the_barrier;
static sem_t the_semaphore;
static int the_futex;
static pthread_mutex_t *heap_mutex;
static struct {
	long counts[8];
	pthread_mutex_t lock;
	pthread_cond_t ready;
	struct {
		long length;
		pthread_mutex_t guard;
		char room[64];
	} shards[4];
} queue;
static int pipe_ends[2], tcp_ends[2], unix_ends[2];
static volatile int step;

/* The helper does its part of each step a while after the main thread has come to it. */
#define STEPS(X)                                                                              \
	X(on_mutex, pthread_mutex_lock(&the_mutex), pthread_mutex_unlock(&the_mutex))         \
	X(on_heap_mutex, pthread_mutex_lock(heap_mutex), pthread_mutex_unlock(heap_mutex))    \
	X(on_member, pthread_mutex_lock(&queue.shards[2].guard),                              \
	  pthread_mutex_unlock(&queue.shards[2].guard))                                       \
	X(on_rwlock, pthread_rwlock_rdlock(&the_rwlock), pthread_rwlock_unlock(&the_rwlock))  \
	X(on_condition, pthread_cond_wait(&queue.ready, &queue.lock),                         \
	  pthread_cond_signal(&queue.ready))                                                  \
	X(on_semaphore, sem_wait(&the_semaphore), sem_post(&the_semaphore))                   \
	X(on_barrier, pthread_barrier_wait(&the_barrier), pthread_barrier_wait(&the_barrier)) \
	X(on_futex, syscall(SYS_futex, &the_futex, FUTEX_WAIT_PRIVATE, 0, NULL),              \
	  syscall(SYS_futex, &the_futex, FUTEX_WAKE_PRIVATE, 1))                              \
	X(on_pipe, read(pipe_ends[0], &(char){0}, 1), write(pipe_ends[1], "", 1))             \
	X(on_poll, poll(&(struct pollfd){pipe_ends[0], POLLIN, 0}, 1, -1),                    \
	  write(pipe_ends[1], "to", 2))                                                       \
	X(on_tcp, read(tcp_ends[0], &(char){0}, 1), write(tcp_ends[1], "", 1))                \
	X(on_unix, read(unix_ends[0], &(char){0}, 1), write(unix_ends[1], "", 1))             \
	X(on_file, flock(open("locked", O_RDONLY), LOCK_EX), flock(locked_file, LOCK_UN))

static int locked_file;
static volatile long outcome;

#define X(name, waiting, waking)                  \
	static OPAQUE void name(void)             \
	{                                         \
		step++;                           \
		outcome = waiting;                \
	}                                         \
	static OPAQUE void end_##name(int number) \
	{                                         \
		while (step < number)             \
			usleep(1000);             \
		usleep(BRIEFLY);                  \
		outcome = waking;                 \
	}
STEPS(X)
#undef X

static void help(void)
{
	pthread_mutex_lock(&the_mutex);
	pthread_mutex_lock(heap_mutex);
	pthread_mutex_lock(&queue.shards[2].guard);
	pthread_rwlock_wrlock(&the_rwlock);
	int number = step = 1;
#define X(name, waiting, waking) end_##name(++number);
	STEPS(X)
#undef X
	usleep(BRIEFLY);
}

/* The first end is the one that was accepted. */
static void connect_pair(int family, struct sockaddr *address, socklen_t size, int ends[2])
{
	int listener = socket(family, SOCK_STREAM, 0);
	ends[1] = socket(family, SOCK_STREAM, 0);
	if (bind(listener, address, size) || listen(listener, 1) ||
	    getsockname(listener, address, &size) || connect(ends[1], address, size))
		abort();
	ends[0] = accept(listener, NULL, NULL);
}

static OPAQUE void on_join(pthread_t helper)
{
	outcome = pthread_join(helper, NULL);
}

static OPAQUE void on_child(void)
{
	if (fork() == 0)
		_exit(usleep(BRIEFLY));
	outcome = wait(NULL);
}

static OPAQUE void on_sleep(void)
{
	outcome = usleep(BRIEFLY);
}

static void every_kind(void)
{
	struct sockaddr_in inet = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
	struct sockaddr_un local = {AF_UNIX, "local.socket"};
	connect_pair(AF_INET, (struct sockaddr *)&inet, sizeof(inet), tcp_ends);
	connect_pair(AF_UNIX, (struct sockaddr *)&local, sizeof(local), unix_ends);
	getsockname(tcp_ends[1], (struct sockaddr *)&inet, &(socklen_t){sizeof(inet)});
	printf("port %d\n", ntohs(inet.sin_port));
	locked_file = creat("locked", 0600);
	heap_mutex = calloc(1, sizeof(pthread_mutex_t));
	outcome = pipe(pipe_ends) + flock(locked_file, LOCK_EX);
	pthread_barrier_init(&the_barrier, NULL, 2);
	sem_init(&the_semaphore, 0, 0);
	pthread_mutex_lock(&queue.lock);
	pthread_t helper = start("helper", help);
	while (!step)
		usleep(1000);
#define X(name, waiting, waking) name();
	STEPS(X)
#undef X
	on_join(helper);
	on_child();
	on_sleep();
}

/* Its pages are dropped from the cache, so each touch waits for the disk. */
static OPAQUE void page_faults(void)
{
	enum {
		SIZE = 16 << 20
	};
	int file = open("paged", O_RDWR | O_CREAT, 0600);
	unsigned char *pages = calloc(SIZE, 1);
	outcome = write(file, pages, SIZE) + fsync(file);
	free(pages);
	posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
	pages = mmap(NULL, SIZE, PROT_READ, MAP_SHARED, file, 0);
	madvise(pages, SIZE, MADV_RANDOM);
	for (long offset = 0; offset < SIZE; offset += 4096)
		outcome = pages[offset];
}

static OPAQUE void with_large_frame(void)
{
	volatile char room[20000];
	room[0] = 0;
	outcome = usleep(BRIEFLY) + room[0];
}

static OPAQUE void with_alloca(int size)
{
	volatile char *room = alloca(size);
	room[0] = 0;
	outcome = usleep(BRIEFLY) + room[0];
}

static OPAQUE void with_pushed_arguments(void)
{
	outcome =
		syscall(SYS_nanosleep, &(struct timespec){0, BRIEFLY * 1000L}, 0, 0, 0, 0, 0, 0, 0);
}

static void odd_frames(void)
{
	with_large_frame();
	with_alloca(1000 + step);
	with_pushed_arguments();
	STAY_ON_STACK();
}

/* Only root may then look into the process. */
static void in_private(void)
{
	prctl(PR_SET_DUMPABLE, 0);
	on_sleep();
}

int main(int count, char **words)
{
	PLAY(count > 1 ? words[1] : "", SCENE(naps), SCENE(storm), SCENE(every_kind),
	     SCENE(page_faults), SCENE(odd_frames), SCENE(in_private));
	return 2;
}
