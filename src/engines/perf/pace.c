#include "engines/perf/pace.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>

#include "base/clock.h"
#include "base/map.h"

/*
 * Periods are in fortieths of the interval. The shortest is within the headroom that
 * perf_allowed_interval leaves, and their mean makes up for the half tick that each change drops.
 */
enum {
	WHOLE_INTERVAL = 40,
	SHORTEST_PERIOD = 32,
	PERIOD_COUNT = 14,
	/* Of the interval. It moves a hundred ticks across any round cycle of the program's. */
	ODD_SHARE = 97,
	PERIOD_STRIDE = 5, /* reaches each period in turn, and none after one that is like it */
};

enum {
	TICKS_PER_VISIT = 10,
	SHORTEST_GAP = 5 * NS_PER_MS,
	/* A change takes as long as five samples, and with rare switches nothing locks this soon.
	 */
	CALM_VISITS = 10,
	/* Or a short run would have too few periods to even out a program that goes by the clock.
	 */
	FIRST_VISITS = 300,
};

static uint64_t gap_between_visits(const struct pace *pace)
{
	return MAX(TICKS_PER_VISIT * pace->interval, (uint64_t)SHORTEST_GAP);
}

struct error *pace_start(struct pace *pace, uint64_t interval)
{
	*pace = (struct pace){timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), interval,
			      .started_at = clock_now()};
	return pace->alarm < 0 ? perf_explain_refusal(errno) : NULL;
}

static bool is_young(const struct pace *pace, uint64_t now)
{
	return now - pace->started_at < FIRST_VISITS * gap_between_visits(pace);
}

bool pace_is_due(const struct pace *pace)
{
	return pace->alarm >= 0 && clock_now() >= pace->due;
}

/* Of a thread that is seldom seen, only the recent share of its switches counts. */
void pace_note_tick(const struct pace *pace, struct perf_decoder *decoder,
		    struct ticked_thread ticked)
{
	struct ticked_thread *known = decoder->recent_threads; /* or else the oldest */
	array_each(thread, decoder->recent_threads)
		if (known->tid != ticked.tid &&
		    (thread->tid == ticked.tid || thread->time < known->time))
			known = thread;
	uint64_t memory = CALM_VISITS * gap_between_visits(pace);
	decoder->switches += known->tid == ticked.tid
				     ? (ticked.switches - known->switches) * memory /
					       MAX(ticked.time - known->time, memory)
				     : UNKNOWN_SWITCHES;
	*known = ticked;
}

/* With over one switch from visit to visit, on average. */
static bool is_restless(const struct pace *pace, struct perf_decoder *decoder, uint64_t now)
{
	uint64_t gap = gap_between_visits(pace), memory = CALM_VISITS * gap;
	uint64_t switches = MIN(decoder->switches, 2 * (uint64_t)CALM_VISITS);
	uint64_t until = MAX(decoder->restless_until, now - MIN(memory, now));
	decoder->restless_until = MIN(until + switches * gap, now + memory);
	decoder->switches = 0;
	return decoder->restless_until > now;
}

void pace_visit(struct pace *pace, int timer, struct perf_decoder *decoder)
{
	uint64_t now = clock_now(), calm_gap = CALM_VISITS * gap_between_visits(pace);
	bool is_calm = !is_restless(pace, decoder, now) &&
		       !(is_young(pace, now) && decoder->recent_threads[0].tid);
	pace->is_any_restless |= !is_calm;
	if (is_calm && now - decoder->restart.time < calm_gap * 3 / 4)
		return;
	uint64_t choice = (decoder->restart.count + 1) * PERIOD_STRIDE % PERIOD_COUNT;
	uint64_t period = pace->interval * (SHORTEST_PERIOD + choice + is_calm) / WHOLE_INTERVAL +
			  (is_calm ? pace->interval / ODD_SHARE : 0);
	if (ioctl(timer, PERF_EVENT_IOC_PERIOD, &period) == 0)
		perf_note_restart(decoder, now, period);
}

void pace_plan_next(struct pace *pace)
{
	/* Unevenly, or a sleeper would lock into step with the visits. */
	uint64_t now = clock_now(), gap = gap_between_visits(pace);
	pace->due = now + gap * 3 / 4 + hash_integer(now) % (gap / 2);
	/* For the calm, the drains that come anyway are enough. */
	bool wants_alarm = pace->is_any_restless || is_young(pace, now);
	if (wants_alarm || pace->is_alarm_set)
		timerfd_settime(
			pace->alarm, TFD_TIMER_ABSTIME,
			&(struct itimerspec){.it_value = timespec_of(wants_alarm ? pace->due : 0)},
			NULL);
	pace->is_alarm_set = wants_alarm;
	pace->is_any_restless = false;
}
