#include "query/critical_path.h"

#include "base/clock.h"
#include "base/text.h"
#include "query/stack_traits.h"

enum {
	/* Threads that wait for each other lead round in a circle, without going back in time. */
	MOST_HOPS = 64,
	SHORT_JOIN_PERCENT = 1,
	LONGEST_LATENCY = 2 * NS_PER_MS,
};

struct walk {
	const struct profile *profile;
	struct timeline *timeline;
	thread_id thread;
	uint64_t time;
	unsigned hops;
	thread_id last_of_program;
	uint64_t detour_start; /* of the wait in which the walk left that thread */
};

static struct thread_line *line_of(const struct walk *walk, thread_id thread)
{
	return &walk->timeline->threads.items[thread];
}

static bool is_on_runtimes_thread(const struct walk *walk)
{
	return walk->profile->threads.items[walk->thread].role != THREAD_OF_APPLICATION;
}

static void step_back(struct walk *walk, const struct segment *segment, uint64_t start,
		      enum activity activity)
{
	start = MAX(start, walk->detour_start);
	if (start >= walk->time)
		return;
	vector_push(&walk->timeline->critical_path,
		    (struct critical_step){start, walk->time, segment, walk->thread, activity});
	line_of(walk, walk->thread)->critical_time += walk->time - start;
	walk->time = start;
	walk->hops = 0;
}

static void hop(struct walk *walk, thread_id thread)
{
	walk->thread = thread;
	walk->hops++;
}

/* With nothing to follow: the busiest thread alive, or else the last that was. */
static void start_afresh(struct walk *walk)
{
	uint64_t best_time = 0;
	walk->thread = 0;
	for (thread_id id = 1; id < walk->timeline->threads.count; id++) {
		const struct thread_line *line = line_of(walk, id);
		const struct segment *segment = line_before(line, walk->time);
		if (!segment)
			continue;
		uint64_t time = segment->activity == ACTIVITY_NONE ? segment->start : walk->time;
		if (time > best_time ||
		    (time == best_time && line->cpu_time > line_of(walk, walk->thread)->cpu_time)) {
			best_time = time;
			walk->thread = id;
		}
	}
	walk->time = best_time;
}

/*
 * A program that ran to its end is waited for by whoever started it. Its first thread is the one to
 * follow, unless that left early: the others may only have been killed by its exit.
 */
static void start_at_the_exit(struct walk *walk)
{
	const struct profile *profile = walk->profile;
	const struct fact *facts = profile->parts.items[0].part->facts;
	uint64_t pid = facts[FACT_root_pid].number;
	thread_id first = 0, last = 0;
	for (thread_id id = 1; id < profile->threads.count; id++) {
		const struct profile_thread *thread = &profile->threads.items[id];
		if (thread->part || profile->processes.items[thread->process].pid != pid)
			continue;
		first = thread->tid == pid ? id : first;
		last = line_end(line_of(walk, id)) > line_end(line_of(walk, last)) ? id : last;
	}
	if (!last || !text_equal(facts[FACT_end_reason].text ?: "", END_REASON_EXIT))
		return;
	const struct thread_line *line = line_of(walk, last);
	uint64_t end = line_end(line), first_end = line_end(line_of(walk, first));
	const struct segment *then = first_end ? line_before(line, first_end) : NULL;
	bool was_killed = then && (end - first_end) * 100 < end - walk->timeline->start;
	walk->thread = was_killed ? first : last;
	walk->time = MIN(walk->time, was_killed ? first_end : end);
}

/* A thread that spins is waiting for one that works, or that would if it had a CPU. */
static thread_id awaited_by_spinner(const struct walk *walk)
{
	const struct profile *profile = walk->profile;
	process_id process = profile->threads.items[walk->thread].process;
	thread_id preempted = 0;
	for (thread_id id = 1; id < profile->threads.count; id++) {
		const struct thread_line *line = line_of(walk, id);
		const struct segment *segment = profile->threads.items[id].process == process
							? line_before(line, walk->time)
							: NULL;
		if (segment && segment_works(segment))
			return id;
		if (segment && segment->activity == ACTIVITY_PREEMPTED &&
		    stack_cpu_use(profile, segment->stack) != CPU_SPIN)
			preempted = id;
	}
	return preempted;
}

bool is_short_join(const struct profile *profile, const struct segment *wait)
{
	const struct thread_line *joined = &profile->timeline->threads.items[wait->peer];
	return profile->subjects.items[wait->subject].sync_kind == SYNC_JOIN &&
	       segment_length(wait) * 100 <
		       (line_end(joined) - line_start(joined)) * SHORT_JOIN_PERCENT;
}

static void cross_wait(struct walk *walk, const struct segment *wait)
{
	step_back(walk, wait, segment_wake_time(wait), ACTIVITY_PREEMPTED);
	const struct segment *other = line_before(line_of(walk, wait->peer), walk->time);
	/* A thread's last moments, in which it wakes others, may be missing from its line. */
	bool has_ended = other && other->activity == ACTIVITY_NONE;
	if (!other || walk->hops >= MOST_HOPS || (wait->flags & EVENT_DEADLOCKED) ||
	    (has_ended && other->start <= wait->start) || is_short_join(walk->profile, wait)) {
		step_back(walk, wait, wait->start, ACTIVITY_WAITING);
		return;
	}
	if (has_ended)
		step_back(walk, wait, other->start, ACTIVITY_WAITING);
	/* An engine that does not see the wake-up has the waker blocked again by now, or still. */
	else if (other->activity == ACTIVITY_WAITING && other->start > wait->start &&
		 walk->time - other->start < segment_end(other) - walk->time + LONGEST_LATENCY)
		step_back(walk, wait, other->start, ACTIVITY_PREEMPTED);
	if (walk->thread == walk->last_of_program)
		walk->detour_start = wait->start;
	hop(walk, wait->peer);
}

/*
 * A runtime's own thread wakes on a timer, whatever the program does, so its sleep held nothing up.
 * Returns whether the path has gone back to the program's thread that it came from.
 */
static bool leave_housekeeper(struct walk *walk, const struct segment *wait)
{
	const struct segment *own = line_before(line_of(walk, walk->last_of_program), walk->time);
	if (wait->peer || !is_on_runtimes_thread(walk) || !own || own->activity == ACTIVITY_NONE)
		return false;
	hop(walk, walk->last_of_program);
	step_back(walk, own, own->start, own->activity);
	return true;
}

/* Nothing is held up by a thread that waits for work, while the program has some elsewhere. */
static bool leave_idler(struct walk *walk, const struct segment *wait)
{
	const struct profile *profile = walk->profile;
	if (wait->peer || profile->subjects.items[wait->subject].sync_kind != SYNC_WORK_QUEUE)
		return false;
	thread_id latest = 0;
	uint64_t latest_end = wait->start;
	for (thread_id id = 1; id < profile->threads.count; id++) {
		const struct thread_line *line = line_of(walk, id);
		const struct segment *segment = line_before(line, walk->time);
		if (!segment || is_housekeeper(profile, id) ||
		    profile->threads.items[id].process !=
			    profile->threads.items[walk->thread].process)
			continue;
		uint64_t end = segment->activity < ACTIVITY_WAITING ? walk->time : segment->start;
		if (end > latest_end && end > line_start(line)) {
			latest_end = end;
			latest = id;
		}
	}
	if (!latest || walk->hops >= MOST_HOPS)
		return false;
	step_back(walk, wait, latest_end, ACTIVITY_WAITING);
	hop(walk, latest);
	return true;
}

static void step_on_device(struct walk *walk, const struct segment *wait,
			   struct operation *operation, uint64_t start)
{
	size_t count = walk->timeline->critical_path.count;
	step_back(walk, wait, MAX(start, walk->timeline->start), ACTIVITY_WAITING);
	if (walk->timeline->critical_path.count > count) {
		vector_last(&walk->timeline->critical_path)->operation = operation;
		operation->is_critical = true;
	}
}

/* Back along the operations that each held up the next, to the call that set the first going. */
static void cross_device(struct walk *walk, const struct segment *segment,
			 const struct device_wait *wait, struct operation *operation)
{
	for (struct operation *ahead; (ahead = operation_ahead_of(walk->profile, operation));
	     operation = ahead)
		step_on_device(walk, segment, operation, MIN(ahead->end, operation->start));
	/* A driver may hold a command back until somebody waits for it. */
	bool was_held_back =
		wait && operation->queued < wait->start && wait->start <= operation->submitted;
	step_on_device(walk, segment, operation, was_held_back ? wait->start : operation->queued);
	if (!was_held_back && operation->thread)
		hop(walk, operation->thread);
}

/* Whether the thread slept or spun in it, and whoever woke it, such a call is the device's doing.
 */
static bool follow_device_wait(struct walk *walk, const struct segment *segment,
			       const struct device_wait *wait)
{
	struct operation *operation =
		wait && walk->time <= wait->end && !walk->detour_start
			? operation_awaited(walk->profile, walk->thread, wait, walk->time)
			: NULL;
	if (!operation)
		return false;
	if (operation->end < walk->time)
		step_back(walk, segment, MAX(segment->start, operation->end), segment->activity);
	else
		cross_device(walk, segment, wait, operation);
	return true;
}

/* Where the device is the CPU, a lock may lead the walk to a thread of the driver's. */
static bool leave_driver(struct walk *walk, const struct segment *segment)
{
	const struct profile *profile = walk->profile;
	struct operation *operation = operation_under_way(profile, walk->thread, walk->time);
	if (!operation || walk->detour_start || profile->devices.has_issued[walk->thread] ||
	    !stack_is_in_driver(profile, segment->stack))
		return false;
	cross_device(walk, segment, NULL, operation);
	return true;
}

static bool is_for_device(const struct walk *walk, const struct segment *wait)
{
	return walk->profile->subjects.items[wait->subject].sync_kind == SYNC_DEVICE;
}

/* One sample, or one estimated wait, may stand for many calls, and the walk must stop at each. */
static uint64_t edge_of_call(const struct walk *walk, const struct device_wait *call)
{
	return !call ? 0 : call->end < walk->time ? call->end : call->start;
}

static void take_step(struct walk *walk)
{
	const struct thread_line *line = line_of(walk, walk->thread);
	const struct segment *segment = line_before(line, walk->time);
	const struct device_wait *call =
		device_wait_before(walk->profile, walk->thread, walk->time);
	if (!is_on_runtimes_thread(walk)) {
		walk->last_of_program = walk->thread;
		walk->detour_start = 0;
	}
	if (walk->time <= walk->detour_start) {
		/* Had the runtime been quicker before, it would only have interrupted sooner. */
		hop(walk, walk->last_of_program);
	} else if (!segment) {
		const struct segment *creating =
			line_before(line_of(walk, line->creator), walk->time);
		if (creating && creating->activity != ACTIVITY_NONE)
			hop(walk, line->creator);
		else
			start_afresh(walk);
	} else if (segment->activity == ACTIVITY_NONE) {
		walk->time = segment->start;
	} else if (follow_device_wait(walk, segment, call) || leave_driver(walk, segment)) {
		return;
	} else if (segment->activity == ACTIVITY_WAITING) {
		if (is_for_device(walk, segment) && edge_of_call(walk, call) > segment->start)
			step_back(walk, segment, edge_of_call(walk, call), ACTIVITY_WAITING);
		else if (!leave_housekeeper(walk, segment) && !leave_idler(walk, segment))
			cross_wait(walk, segment);
	} else {
		bool spins = stack_cpu_use(walk->profile, segment->stack) == CPU_SPIN;
		thread_id awaited = spins ? awaited_by_spinner(walk) : 0;
		if (awaited && walk->hops < MOST_HOPS)
			hop(walk, awaited);
		else
			step_back(walk, segment, MAX(segment->start, edge_of_call(walk, call)),
				  segment->activity);
	}
}

void critical_path_find(const struct profile *profile, struct timeline *timeline)
{
	struct walk walk = {profile, timeline, .time = timeline->end};
	start_at_the_exit(&walk);
	if (!walk.thread && walk.time > timeline->start)
		start_afresh(&walk);
	while (walk.thread && walk.time > timeline->start)
		take_step(&walk);
}
