/* What each thread did at each instant. Times are instants on the profile's clock. */
#pragma once

#include "query/profile.h"

enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_PREEMPTED,
	ACTIVITY_WAITING,
	ACTIVITY_NONE, /* it has ended, or the collection is paused */
};

/* Above those of enum event_flag that a wait can have. */
enum segment_flag {
	SEGMENT_SPINS = 32,
	SEGMENT_PEER_INFERRED = 64,
	SEGMENT_IS_IDLE = 128, /* a wait by design: the thread has next to nothing to do */
};

/* It ends where the next starts. A running one has the stack of the sample that stands for it. */
struct segment {
	uint64_t start;
	stack_id stack, peer_stack;
	subject_id subject;
	thread_id peer;
	uint32_t delay;
	uint16_t cpu;
	uint8_t activity, flags;
};

struct thread_line {
	VECTOR(struct segment) segments; /* if there are any, the last is ACTIVITY_NONE */
	thread_id creator;
	uint64_t cpu_time, critical_time;
	bool is_idle;
};

/* The start of a segment whose activity, or whether it spins, is not that of the one before. */
struct change {
	uint64_t time;
	thread_id thread;
	uint32_t segment; /* an index */
};

struct critical_step {
	uint64_t start, end;
	const struct segment *segment;
	thread_id thread;
	enum activity activity; /* the end of a wait is a wait for a CPU */
	/* If the step is on a device, or in its queue. The segment is then the host's wait for it.
	 */
	const struct operation *operation;
};

struct timeline {
	VECTOR(struct thread_line) threads;	    /* by id */
	VECTOR(struct change) changes;		    /* in order of time */
	VECTOR(struct critical_step) critical_path; /* from the end to the start */
	uint64_t start, end;
	uint32_t cpus;	/* that the threads could use */
	bool is_traced; /* so samples hold threads up, and the instants of switches are estimates */
};

/* Adds the sync objects to the profile's subjects. */
MUST_CHECK struct error *timeline_create(struct profile *profile, struct timeline **timeline);
void timeline_destroy(struct timeline *timeline);

#define segments_each(segment, line)                       \
	for (__auto_type segment = (line)->segments.items; \
	     segment && segment + 1 < (line)->segments.items + (line)->segments.count; segment++)

/* Those that touch the time from `begin` to `end`. */
#define segments_between(item, line, begin, end)                                        \
	for (const struct segment *item = vector_floor(&(line)->segments, start, begin) \
						  ?: (line)->segments.items;            \
	     item && item < vector_last(&(line)->segments) && item->start < (end); item++)

static inline uint64_t segment_end(const struct segment *segment)
{
	return segment[1].start;
}

static inline uint64_t segment_length(const struct segment *segment)
{
	return segment_end(segment) - segment->start;
}

static inline uint64_t segment_wake_time(const struct segment *segment)
{
	return segment_end(segment) - MIN((uint64_t)segment->delay, segment_length(segment));
}

static inline bool segment_works(const struct segment *segment)
{
	return segment->activity == ACTIVITY_RUNNING && !(segment->flags & SEGMENT_SPINS);
}

static inline uint64_t line_start(const struct thread_line *line)
{
	return line->segments.count ? line->segments.items[0].start : 0;
}

static inline uint64_t line_end(const struct thread_line *line)
{
	return line->segments.count ? vector_last(&line->segments)->start : 0;
}

/* The one that holds the instant just before `time`; NULL if the thread had not started. */
static inline const struct segment *line_before(const struct thread_line *line, uint64_t time)
{
	return vector_floor(&line->segments, start, time - 1);
}

static inline const struct segment *change_segment(const struct timeline *timeline,
						   const struct change *change)
{
	return &timeline->threads.items[change->thread].segments.items[change->segment];
}
