#include "engines/ptrace/ledger.h"

enum {
	MOST_UNSEEN_WAITS = 256
};

struct script {
	struct switch_news news;
	const struct engine_sink *sink;
};

static void play(struct script *script, enum thread_state state, uint64_t length)
{
	if (state != script->news.state) {
		script->news.state = state;
		script->sink->switched(script->sink->context, &script->news);
	}
	script->news.time += length;
}

static uint64_t growth(uint64_t before, uint64_t after)
{
	return after - MIN(before, after);
}

static void play_span(struct script *script, const struct reading *last, const struct reading *now)
{
	uint64_t span = growth(last->time, now->time);
	uint64_t running = MIN(growth(last->counts.cpu_time, now->counts.cpu_time), span);
	uint64_t was_waiting = last->state == THREAD_WAITING;
	uint64_t is_waiting = now->state == THREAD_WAITING;
	/* A stop counts as blocking, and so does the end of a thread. */
	uint64_t unseen =
		MIN(growth(last->blockings + 1, now->blockings), (uint64_t)MOST_UNSEEN_WAITS);
	uint64_t waits = was_waiting + unseen + is_waiting;

	/* The delay after a wake-up belongs to the wait. */
	uint64_t delay = MIN(growth(last->counts.delay, now->counts.delay), span - running);
	uint64_t other_delays = growth(last->preemptions, now->preemptions) + !was_waiting;
	uint64_t preempted = waits ? delay * other_delays / (other_delays + was_waiting + unseen)
				   : span - running;
	uint64_t each_wait = waits ? (span - running - preempted) / waits : 0;

	if (was_waiting)
		play(script, THREAD_WAITING, each_wait);
	if (was_waiting && preempted)
		play(script, THREAD_RUNNING, 0);
	if (preempted)
		play(script, THREAD_PREEMPTED, preempted);
	for (uint64_t i = 0; i <= unseen; i++) {
		play(script, THREAD_RUNNING, running / (unseen + 1));
		if (i < unseen || is_waiting)
			play(script, THREAD_WAITING, each_wait);
	}
}

void ledger_account(struct reading *last, const struct reading *now, struct switch_news thread,
		    const struct engine_sink *sink)
{
	struct script script = {thread, sink};
	script.news.time = last->time;
	script.news.state = last->time ? last->state : THREAD_GONE;
	bool has_run = now->counts.slices != last->counts.slices ||
		       now->counts.cpu_time != last->counts.cpu_time;
	if (last->time && has_run)
		play_span(&script, last, now);
	script.news.time = now->time;
	play(&script, now->state, 0);
	*last = *now;
}

void ledger_release(struct reading *last, uint64_t time)
{
	if (last->time && last->state == THREAD_PREEMPTED)
		last->time = time;
}
