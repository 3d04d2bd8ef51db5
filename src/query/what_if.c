#include "query/what_if.h"

#include "base/clock.h"
#include "query/critical_path.h"
#include "query/stack_traits.h"

enum {
	/* Less is the bustle of being woken, or killed. */
	SHORTEST_WORK = NS_PER_MS / 4,
	LAST_PERCENT = 1,
};

struct replayed_thread {
	uint64_t time;
	uint32_t segment;
	uint64_t saved; /* how much sooner it would get to `time` */
	uint64_t work_left;
	uint64_t work_end, saved_at_work_end;
};

struct replay {
	const struct profile *profile;
	struct removal removal;
	struct replayed_thread *threads;
};

static bool removal_takes(const struct profile *profile, struct removal removal,
			  const struct segment *segment)
{
	if (segment->activity == ACTIVITY_WAITING)
		return removal.subject && segment->subject == removal.subject && !segment->peer;
	return segment->activity != ACTIVITY_NONE && removal.owner &&
	       stack_owner(profile, segment->stack) == removal.owner;
}

static bool is_tracers_doing(const struct timeline *timeline, const struct segment *segment)
{
	return timeline->is_traced && segment->activity == ACTIVITY_PREEMPTED;
}

static struct replayed_thread *advance(struct replay *replay, thread_id id, uint64_t time)
{
	const struct thread_line *line = &replay->profile->timeline->threads.items[id];
	struct replayed_thread *thread = &replay->threads[id];
	thread->time = MAX(thread->time, line_start(line));
	while (thread->segment + 1 < line->segments.count && thread->time < time) {
		const struct segment *segment = &line->segments.items[thread->segment];
		uint64_t end = MIN(segment_end(segment), time);
		if ((segment->flags & SEGMENT_SPINS) ||
		    is_tracers_doing(replay->profile->timeline, segment) ||
		    removal_takes(replay->profile, replay->removal, segment))
			thread->saved += end - thread->time;
		else if (segment_works(segment))
			thread->work_left += end - thread->time;
		if (segment_works(segment) && segment_length(segment) >= SHORTEST_WORK) {
			thread->work_end = end;
			thread->saved_at_work_end = thread->saved;
		}
		thread->time = end;
		thread->segment += end == segment_end(segment);
	}
	return thread;
}

/* In a shorter run, the thread would not have run into the runtime's just then. */
static bool is_chance_meeting(const struct profile *profile, const struct segment *wait)
{
	return is_housekeeper(profile, wait->peer) &&
	       segment_length(wait) * 100 <
		       (profile->timeline->end - profile->timeline->start) * LAST_PERCENT;
}

static void replay_change(struct replay *replay, const struct change *change)
{
	const struct timeline *timeline = replay->profile->timeline;
	const struct segment *before =
		change->segment ? change_segment(timeline, change) - 1 : NULL;
	if (!before) {
		thread_id creator = timeline->threads.items[change->thread].creator;
		replay->threads[change->thread].saved =
			advance(replay, creator, change->time)->saved;
	} else if (before->activity == ACTIVITY_WAITING && before->peer &&
		   !is_short_join(replay->profile, before) &&
		   !is_chance_meeting(replay->profile, before)) {
		uint64_t woken = segment_wake_time(before);
		struct replayed_thread *thread = advance(replay, change->thread, change->time);
		thread->saved = MIN(thread->saved + (woken - before->start),
				    advance(replay, before->peer, woken)->saved);
	}
}

static uint64_t time_saved(const struct profile *profile, struct removal removal)
{
	const struct timeline *timeline = profile->timeline;

	AUTO_FREE struct replayed_thread *threads =
		must_calloc(timeline->threads.count, sizeof(*threads));
	struct replay replay = {profile, removal, threads};
	vector_each(change, &timeline->changes)
		replay_change(&replay, change);

	uint64_t end = timeline->critical_path.items[0].end, elapsed = end - timeline->start;
	uint64_t work_left = 0;
	uint64_t gain = advance(&replay, timeline->critical_path.items[0].thread, end)->saved;
	for (thread_id id = 1; id < timeline->threads.count; id++) {
		const struct thread_line *line = &timeline->threads.items[id];
		const struct replayed_thread *thread = advance(&replay, id, end);
		uint64_t slack = end - MIN(thread->work_end, end);
		/* One that was not waited for works for as long as it may, if it is a runtime's or
		 * worked to the end. */
		bool is_background =
			line->critical_time * 100 < elapsed * LAST_PERCENT &&
			(slack * 100 < elapsed * LAST_PERCENT || is_housekeeper(profile, id));
		work_left += is_background ? 0 : thread->work_left;
		if (thread->work_end && !line->is_idle && !is_background)
			gain = MIN(gain, slack + thread->saved_at_work_end);
	}
	uint64_t shortest = MIN(elapsed, work_left / timeline->cpus);
	return MIN(gain, elapsed - shortest);
}

uint64_t most_gain(const struct profile *profile, struct removal removal)
{
	const struct timeline *timeline = profile->timeline;
	uint64_t on_path = 0;
	vector_each(step, &timeline->critical_path)
		if (removal_takes(profile, removal, step->segment) &&
		    !is_tracers_doing(timeline, step->segment))
			on_path += step->end - step->start;
	if (!on_path)
		return 0;
	uint64_t saved = time_saved(profile, removal);
	/* Without the tracer, the run would have been shorter as it is. */
	uint64_t anyway = timeline->is_traced ? time_saved(profile, (struct removal){0}) : 0;
	saved -= MIN(anyway, saved);
	return MIN(saved, on_path);
}
