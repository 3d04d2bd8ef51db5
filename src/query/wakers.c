#include "query/wakers.h"

#include "base/clock.h"

enum {
	REMEMBERED = 16,
	/* How long before a wait ends its waker may have left the CPU. */
	LONGEST_HANDOVER = 2 * NS_PER_MS,
	/* One that left it within this time is likelier than one that is running still. */
	QUICK_HANDOVER = NS_PER_MS / 20,
};

struct recent {
	struct change changes[REMEMBERED];
	size_t count;
};

struct sweep {
	const struct profile *profile;
	VECTOR(thread_id) running;
	struct recent stopped, ended;
};

static bool could_wake(const struct sweep *sweep, thread_id waker, thread_id woken,
		       enum sync_kind kind)
{
	const struct profile_thread *threads = sweep->profile->threads.items;
	bool is_sibling = threads[waker].process == threads[woken].process;
	return waker != woken && !is_housekeeper(sweep->profile, waker) &&
	       (sync_kind_is_within_process(kind) ? is_sibling : kind == SYNC_PIPE || !is_sibling);
}

static thread_id latest_of(const struct sweep *sweep, const struct recent *recent, uint64_t since,
			   thread_id woken, enum sync_kind kind)
{
	for (size_t age = 1; age <= MIN(recent->count, (size_t)REMEMBERED); age++) {
		const struct change *change = &recent->changes[(recent->count - age) % REMEMBERED];
		if (change->time >= since && could_wake(sweep, change->thread, woken, kind))
			return change->thread;
	}
	return 0;
}

static thread_id guess(const struct sweep *sweep, thread_id woken, const struct segment *wait)
{
	enum sync_kind kind = sweep->profile->subjects.items[wait->subject].sync_kind;
	uint64_t end = segment_end(wait);
	uint64_t lately = MAX(wait->start, end - LONGEST_HANDOVER);
	if (kind == SYNC_JOIN || kind == SYNC_CHILD)
		return latest_of(sweep, &sweep->ended, wait->start, woken, kind)
			       ?: latest_of(sweep, &sweep->stopped, lately, woken, kind);
	/* Of all that may end these, only the end of a child leaves a trace. */
	if (kind == SYNC_POLL || kind == SYNC_SIGNAL)
		return latest_of(sweep, &sweep->ended, lately, woken, kind);
	if (kind == SYNC_UNKNOWN)
		kind = SYNC_PIPE;
	if (!sync_kind_is_within_process(kind) && kind != SYNC_PIPE)
		return 0;
	thread_id found = latest_of(sweep, &sweep->stopped, MAX(wait->start, end - QUICK_HANDOVER),
				    woken, kind);
	vector_each(thread, &sweep->running)
		found = found || !could_wake(sweep, *thread, woken, kind) ? found : *thread;
	return found ?: latest_of(sweep, &sweep->stopped, lately, woken, kind);
}

static void remember(struct recent *recent, const struct change *change)
{
	recent->changes[recent->count++ % REMEMBERED] = *change;
}

static void leave(struct sweep *sweep, const struct change *change, struct segment *before)
{
	if (before->activity == ACTIVITY_WAITING && !before->peer &&
	    !(before->flags & EVENT_UNFINISHED)) {
		before->peer = guess(sweep, change->thread, before);
		before->flags |= SEGMENT_PEER_INFERRED;
	} else if (before->activity == ACTIVITY_RUNNING) {
		remember(&sweep->stopped, change);
		vector_each(thread, &sweep->running)
			if (*thread == change->thread)
				*thread = sweep->running.items[--sweep->running.count];
	}
}

/* Each part by itself, as no thread wakes one of another. */
void wakers_infer(const struct profile *profile, struct timeline *timeline)
{
	size_t count = profile->parts.count;
	AUTO_FREE struct sweep *sweeps = must_calloc(count, sizeof(*sweeps));
	for (size_t part = 0; part < count; part++)
		sweeps[part].profile = profile;
	vector_each(change, &timeline->changes) {
		struct sweep *sweep = &sweeps[profile->threads.items[change->thread].part];
		struct thread_line *line = &timeline->threads.items[change->thread];
		if (change->segment)
			leave(sweep, change, &line->segments.items[change->segment - 1]);
		if (change_segment(timeline, change)->activity == ACTIVITY_RUNNING)
			vector_push(&sweep->running, change->thread);
		if (change->segment + 1 == line->segments.count)
			remember(&sweep->ended, change);
	}
	for (size_t part = 0; part < count; part++)
		vector_free(&sweeps[part].running);
}
