/* Reads the records that the events of attributes.h produce (see perf_event_open(2)). */
#pragma once

#include "engines/engine.h"
#include "engines/perf/sampled_events.h"

enum {
	RECENT_THREADS = 8,
	UNKNOWN_SWITCHES = 1000, /* so they are taken for many */
};

struct ticked_thread {
	uint32_t tid;
	uint64_t time, switches; /* how often it had left a CPU by then */
};

/* What carries over between the records of one ring. */
struct perf_decoder {
	uint64_t interval;
	size_t kernel_depth_limit;
	uint64_t lost, throttled;
	uint64_t throttled_since;  /* 0 unless throttled now */
	uint64_t owed, owed_since; /* the time that the last throttle cost, and when it ended */
	struct ticked_thread recent_threads[RECENT_THREADS];
	uint64_t switches; /* that its ticks have shown, since the pace last took them */
	uint64_t restless_until;
	struct {
		uint64_t time, former_interval;
		uint64_t dropped; /* parts of periods that no tick has stood for yet */
		uint64_t extra;	  /* of those, for the first tick */
		uint64_t count;
	} restart;			     /* the last one, of a timer whose period is changed */
	const struct sampled_events *events; /* may be NULL */
};

/* The thread that was running when a record was written, and the event that wrote it. */
struct perf_origin {
	uint32_t tid;
	uint64_t time, event;
};

struct perf_origin perf_record_origin(struct bytes record);
void perf_note_restart(struct perf_decoder *decoder, uint64_t time, uint64_t interval);
/* The time that a tick stands for. The first after a throttle or a restart makes up for that. */
uint64_t perf_weigh_tick(struct perf_decoder *decoder, uint64_t time);
/* A call chain may start with marks of its context, which are no frames. */
void perf_set_kernel_stack(struct snapshot *snapshot, const uint64_t *pcs, size_t count,
			   size_t limit);
/* `record` is 8-byte aligned. A malformed one counts as lost. */
void perf_decode(struct perf_decoder *decoder, struct bytes record, const struct engine_sink *sink);
