/* How many CPUs the selected threads kept busy. A CPU that spins is not busy. */
#pragma once

#include "query/selection.h"
#include "query/timeline.h"

enum band {
	BAND_IDLE,
	BAND_POOR,
	BAND_OK,
	BAND_IDEAL,
	BAND_OVER,
	BAND_COUNT
};

/* A time in which no thread changes what it does, and some thread is alive. */
struct stretch {
	uint64_t start, end;
	uint32_t busy, runnable, preempted, waiting;
	uint32_t busy_workers; /* without the idle threads */
	thread_id lone_worker; /* if that is one */
};

/* Fails unless the result has waits, and the query selects by nothing but thread and time. */
MUST_CHECK struct error *concurrency_check(const struct selection *selection);
void concurrency_sweep(const struct selection *selection,
		       void (*visit)(void *context, const struct stretch *stretch), void *context);

struct concurrency {
	uint64_t elapsed, busy_time;
	uint64_t time[BAND_COUNT], wait_time[BAND_COUNT];
	uint32_t cpus, most_runnable;
};

struct concurrency concurrency_of(const struct selection *selection);
struct object_waits {
	uint64_t time, count;
	uint64_t poor_time; /* in the bands Idle and Poor */
};

/* `waits` is by subject. Those of idle threads are left out. */
void concurrency_add_waits(const struct selection *selection, struct object_waits *waits);
const char *band_name(enum band band);

static inline double average_busy_cpus(const struct concurrency *concurrency)
{
	return percent_of(concurrency->busy_time, concurrency->elapsed) / 100;
}
