/* Threads that work together badly, each scene in its own way. */
#define _GNU_SOURCE 1
#include <unistd.h>

#include "scenes.h"
#include "team.h"

static double argument;
static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t barrier;

static void together(void (*first)(void), void (*second)(void))
{
	pthread_t threads[] = {start("first", first), start("second", second)};
	pthread_join(threads[0], NULL);
	pthread_join(threads[1], NULL);
}

static OPAQUE void hold_long(void)
{
	pthread_mutex_lock(&accounts);
	SPIN(20);
	pthread_mutex_unlock(&accounts);
	STAY_ON_STACK();
}

static OPAQUE void hold_briefly(void)
{
	double before = now();
	pthread_mutex_lock(&accounts);
	argument += now() - before;
	pthread_mutex_unlock(&accounts);
	STAY_ON_STACK();
}

static void hog(void)
{
	for (int turn = 0; turn < 25; turn++) {
		hold_long();
		usleep(500);
	}
}

static void victim(void)
{
	for (int turn = 0; turn < 20; turn++) {
		usleep(2000);
		hold_briefly();
	}
}

static void contended(void)
{
	together(hog, victim);
	printf("hold_briefly %f\n", argument);
}

#define TAKE(one, other)                            \
	static OPAQUE void one##_then_##other(void) \
	{                                           \
		pthread_mutex_lock(&(one));         \
		pthread_barrier_wait(&barrier);     \
		if (pthread_barrier_wait(&barrier)) \
			dprintf(1, "ready\n");      \
		pthread_mutex_lock(&(other));       \
		STAY_ON_STACK();                    \
	}

TAKE(accounts, ledger)
TAKE(ledger, accounts)

static void deadlock(void)
{
	pthread_barrier_init(&barrier, NULL, 2);
	together(accounts_then_ledger, ledger_then_accounts);
}

static OPAQUE void read_forever(void)
{
	int ends[2];
	pthread_mutex_lock(&accounts);
	start("stuck", hold_briefly);
	dprintf(1, "ready\n");
	argument = (double)(pipe(ends) + read(ends[0], ends, 1));
}

static OPAQUE void hottest(void)
{
	SPIN(600);
}

static OPAQUE void decisive(void)
{
	SPIN(argument);
}

static void tick(void)
{
	for (;;)
		usleep(50000);
}

/* The main thread takes `argument` + 280 ms, beside a worker's 600. */
static void off_path(void)
{
	double before = now();
	for (int i = 0; i < 4; i++)
		start("ticker", tick);
	pthread_t worker = start("worker", hottest);
	decisive();
	for (int i = 0; i < 4; i++)
		usleep(100000 - 20000 * i);
	pthread_join(worker, NULL);
	printf("elapsed %f\n", now() - before);
}

static OPAQUE void prepare(void)
{
	SPIN(300);
}

static OPAQUE void share(double milliseconds)
{
	SPIN(milliseconds);
}

static void small_share(void)
{
	share(100);
}

static void even_share(void)
{
	share(250);
}

static void large_share(void)
{
	share(500);
}

static void serial_start(void)
{
	prepare();
	together(even_share, even_share);
}

static void uneven(void)
{
	together(small_share, large_share);
}

static void crowd(void)
{
	pthread_t threads[6];
	for (int i = 0; i < 6; i++)
		threads[i] = start("member", small_share);
	for (int i = 0; i < 6; i++)
		pthread_join(threads[i], NULL);
}

static pthread_spinlock_t gate;

static void spin_at_gate(void)
{
	pthread_spin_lock(&gate);
	STAY_ON_STACK();
}

static void spinning(void)
{
	pthread_spin_init(&gate, 0);
	pthread_spin_lock(&gate);
	pthread_t spinner = start("spinner", spin_at_gate);
	prepare();
	pthread_spin_unlock(&gate);
	pthread_join(spinner, NULL);
}

int main(int count, char **words)
{
	argument = count > 2 ? strtod(words[2], NULL) : 0;
	PLAY(count > 1 ? words[1] : "", SCENE(contended), SCENE(deadlock), SCENE(read_forever),
	     SCENE(off_path), SCENE(serial_start), SCENE(uneven), SCENE(crowd), SCENE(spinning));
	return 2;
}
