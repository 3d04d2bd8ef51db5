#include "engines/ptrace/ledger.h"

enum {
	MOST_UNSEEN_WAITS = 256
};

struct switch_writer {
	struct switch_news news;
	const struct engine_sink *sink;
};

static void spend(struct switch_writer *writer, enum thread_state state, uint64_t length)
{
	if (state != writer->news.state) {
		writer->news.state = state;
		writer->sink->switched(writer->sink->context, &writer->news);
	}
	writer->news.time += length;
}

static uint64_t growth(uint64_t before, uint64_t after)
{
	return after - MIN(before, after);
}

static void write_span(struct switch_writer *writer, const struct reading *last,
		       const struct reading *now)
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
		spend(writer, THREAD_WAITING, each_wait);
	if (was_waiting && preempted)
		spend(writer, THREAD_RUNNING, 0);
	if (preempted)
		spend(writer, THREAD_PREEMPTED, preempted);
	for (uint64_t i = 0; i <= unseen; i++) {
		spend(writer, THREAD_RUNNING, running / (unseen + 1));
		if (i < unseen || is_waiting)
			spend(writer, THREAD_WAITING, each_wait);
	}
}

void ledger_account(struct reading *last, const struct reading *now, struct switch_news thread,
		    const struct engine_sink *sink)
{
	struct switch_writer writer = {thread, sink};
	writer.news.time = last->time;
	writer.news.state = last->time ? last->state : THREAD_GONE;
	bool has_run = now->counts.slices != last->counts.slices ||
		       now->counts.cpu_time != last->counts.cpu_time;
	if (last->time && has_run)
		write_span(&writer, last, now);
	writer.news.time = now->time;
	spend(&writer, now->state, 0);
	*last = *now;
}

void ledger_release(struct reading *last, uint64_t time)
{
	if (last->time && last->state == THREAD_PREEMPTED)
		last->time = time;
}
