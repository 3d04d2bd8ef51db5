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

void parallel_each(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct jobs jobs = {job, context, count};
	pthread_t helpers[MOST_WORKERS];
	size_t started = 0, width = MIN(count, parallel_width());
	while (started + 1 < width && pthread_create(&helpers[started], NULL, work, &jobs) == 0)
		started++;
	work(&jobs);
	while (started)
		pthread_join(helpers[--started], NULL);
}
