#include "runtimes/dotnet/activity.h"

#define IN_BACKGROUND "generation 2, background"

enum {
	SUSPEND_FOR_GC = 1,
	SUSPEND_FOR_GC_PREPARATION = 6,
	GC_IN_BACKGROUND = 1,
	OLDEST_GENERATION = 2,
	LOCK_WORDS = 4,
};

/* Each has no start unless it is under way. */
struct thread_activity {
	struct thread_span pause, compiling, wait;
	uint64_t method;
};

static struct thread_activity *thread_of(struct activity *activity, uint32_t tid)
{
	if (!map_get(&activity->threads, tid))
		map_put_pointer(&activity->threads, tid,
				ARENA_NEW(&activity->arena, struct thread_activity, 1));
	return map_get_pointer(&activity->threads, tid);
}

static void end_span(const struct activity *activity, struct thread_span *span, uint64_t time)
{
	const struct runtime_host *host = &activity->runtime->host;
	span->end = time;
	if (span->start && span->start < time)
		host->add_span(host->context, span);
	*span = (struct thread_span){0};
}

static const char *name_of_collection(struct cursor payload)
{
	static const char *const names[] = {"generation 0", "generation 1", "generation 2"};
	take_u32(&payload); /* its number */
	uint32_t generation = take_u32(&payload);
	take_u32(&payload); /* its reason */
	return take_u32(&payload) == GC_IN_BACKGROUND
		       ? IN_BACKGROUND
		       : names[MIN(generation, (uint32_t)OLDEST_GENERATION)];
}

static void end_pause(struct activity *activity, struct thread_span *pause, uint64_t time)
{
	const struct runtime_host *host = &activity->runtime->host;
	/* A thread may ask for one while another's lasts. */
	pause->start = pause->start ? MAX(pause->start, activity->last_pause_end) : 0;
	if (pause->start && pause->start < time) {
		const char *name =
			activity->last_gc_start >= pause->start ? activity->last_gc : IN_BACKGROUND;
		host->add_pause(host->context,
				&(struct gc_pause){name, pause->start, time - pause->start});
		activity->last_pause_end = time;
	}
	end_span(activity, pause, time);
}

/* Before .NET 8, the event says neither which lock nor whose. */
static struct thread_span wait_of(const struct clr_event *event)
{
	struct cursor payload = cursor_at(event->payload, 3);
	uint64_t lock = take_u64(&payload);
	take_u64(&payload); /* its object, which moves */
	return (struct thread_span){event->time, .tid = event->tid,
				    .holder_tid = take_u64(&payload), .lock = lock};
}

void activity_hear(struct activity *activity, const struct clr_event *event)
{
	struct cursor payload = cursor_over(event->payload);
	struct thread_activity *thread = thread_of(activity, event->tid);
	switch (event->is_of_rundown ? 0 : event->id) {
	case CLR_SUSPEND_BEGIN: {
		uint32_t reason = take_u32(&payload);
		bool is_for_gc = reason == SUSPEND_FOR_GC || reason == SUSPEND_FOR_GC_PREPARATION;
		thread->pause = (struct thread_span){is_for_gc ? event->time : 0, .tid = event->tid,
						     .role = THREAD_OF_GC};
		break;
	}
	case CLR_GC_START:
		activity->last_gc = name_of_collection(payload);
		activity->last_gc_start = event->time;
		break;
	case CLR_RESTART_END:
		end_pause(activity, &thread->pause, event->time);
		break;
	case CLR_JITTING_STARTED:
		thread->method = take_u64(&payload);
		thread->compiling = (struct thread_span){event->time, .tid = event->tid,
							 .role = THREAD_OF_COMPILER};
		break;
	case CLR_METHOD_LOAD:
		if (take_u64(&payload) == thread->method)
			end_span(activity, &thread->compiling, event->time);
		break;
	case CLR_SESSION_END: /* at its exit, a process waits for the thread that sends the events
			       */
		activity->farewell =
			(struct thread_span){event->time, .tid = event->tid, .is_our_doing = true};
		break;
	case CLR_CONTENTION_START:
		thread->wait = wait_of(event);
		break;
	case CLR_CONTENTION_STOP:
		thread->wait.is_deadlocked = false; /* it had a time limit */
		end_span(activity, &thread->wait, event->time);
		break;
	default:
		break;
	}
}

/* The lock may have changed hands since the event. A monitor has its owner's id near its start. */
static struct thread_activity *blocker_of(struct activity *activity,
					  const struct thread_activity *thread, uint64_t begun_by)
{
	uint64_t words[LOCK_WORDS];
	const struct thread_span *wait = &thread->wait;
	if (!wait->holder_tid || wait->start > begun_by ||
	    !remote_read(&activity->runtime->memory, wait->lock, words, sizeof(words)))
		return NULL;
	array_each(word, words)
		if (*word == wait->holder_tid)
			return map_get_pointer(&activity->threads, wait->holder_tid);
	return NULL;
}

void activity_find_deadlocks(struct activity *activity, uint64_t begun_by)
{
	map_each(entry, &activity->threads) {
		struct thread_activity *first = entry->pointer, *thread = first;
		for (size_t steps = 0;
		     thread && !first->wait.is_deadlocked && steps < activity->threads.count;
		     steps++) {
			thread = blocker_of(activity, thread, begun_by);
			first->wait.is_deadlocked = thread == first;
		}
	}
}

void activity_finish(struct activity *activity, uint64_t now)
{
	end_span(activity, &activity->farewell, now);
	map_each(entry, &activity->threads) {
		struct thread_activity *thread = entry->pointer;
		thread->wait.is_unfinished = true;
		end_span(activity, &thread->wait, now);
	}
}

void activity_deinit(struct activity *activity)
{
	map_deinit(&activity->threads);
	arena_deinit(&activity->arena);
}
