#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>

struct jobs {
	void (*job)(void *context, size_t index);
	void *context;
	size_t count;
	_Atomic size_t next;
};

size_t parallel_width(void)
{
	cpu_set_t cpus;
	return sched_getaffinity(0, sizeof(cpus), &cpus) ? MOST_WORKERS
							 : MIN(CPU_COUNT(&cpus), (int)MOST_WORKERS);
}

static void *work(void *context)
{
	struct jobs *jobs = context;
	for (size_t index; (index = jobs->next++) < jobs->count;)
		jobs->job(jobs->context, index);
	return NULL;
}

/* Returns their number, which leaves one CPU for the caller. */
static size_t start_helpers(pthread_t *helpers, size_t job_count, void *(*run)(void *),
			    void *context)
{
	size_t started = 0, width = job_count > 1 ? MIN(job_count, parallel_width()) : 1;
	while (started + 1 < width && pthread_create(&helpers[started], NULL, run, context) == 0)
		started++;
	return started;
}

static void join_helpers(const pthread_t *helpers, size_t count)
{
	while (count)
		pthread_join(helpers[--count], NULL);
}

void parallel_each(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct jobs jobs = {job, context, count};
	pthread_t helpers[MOST_WORKERS];
	size_t started = start_helpers(helpers, count, work, &jobs);
	work(&jobs);
	join_helpers(helpers, started);
}

struct turns {
	job_preparer *prepare;
	job_receiver *hand_in;
	void *context;
	size_t count;
	pthread_mutex_t lock;
	pthread_cond_t has_moved_on;
	size_t width, arrived, next;
};

static void *take_turns(void *context)
{
	struct turns *turns = context;
	pthread_mutex_lock(&turns->lock);
	size_t worker = turns->arrived++;
	pthread_mutex_unlock(&turns->lock);
	for (size_t index = worker; index < turns->count; index += turns->width) {
		turns->prepare(turns->context, worker, index);
		pthread_mutex_lock(&turns->lock);
		while (turns->next != index)
			pthread_cond_wait(&turns->has_moved_on, &turns->lock);
		turns->hand_in(turns->context, worker);
		turns->next++;
		pthread_mutex_unlock(&turns->lock);
		pthread_cond_broadcast(&turns->has_moved_on);
	}
	return NULL;
}

void parallel_in_turn(size_t count, job_preparer *prepare, job_receiver *hand_in, void *context)
{
	struct turns turns = {prepare,
			      hand_in,
			      context,
			      count,
			      PTHREAD_MUTEX_INITIALIZER,
			      PTHREAD_COND_INITIALIZER};
	pthread_t helpers[MOST_WORKERS];
	pthread_mutex_lock(&turns.lock);
	size_t started = start_helpers(helpers, count, take_turns, &turns);
	turns.width = started + 1;
	pthread_mutex_unlock(&turns.lock);
	take_turns(&turns);
	join_helpers(helpers, started);
}
