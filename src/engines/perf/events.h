/* The perf events that cover a scope: timers for samples, and news of threads and mappings. */
#pragma once

#include "engines/perf/feed.h"
#include "engines/perf/members.h"
#include "engines/perf/pace.h"

typedef VECTOR(int) descriptor_list;

struct perf_events {
	struct engine *engine; /* whose scope they cover, and whose losses they count */
	struct perf_features features;
	cpu_list cpus;
	struct perf_feed feed;
	struct members members;
	descriptor_list timers, reporters;
	uint64_t lost_by_closed_timers, lost_by_closed_reporters;
	struct sampled_events sampled;
	struct pace pace;
	bool covers_threads, is_paused;
	uint64_t next_scan, next_reading;
};

/* Finds what is allowed, and makes the rings. Sets the engine's interval and wakeups. */
MUST_CHECK struct error *perf_events_init(struct perf_events *events, struct engine *engine,
					  uint64_t interval, bool has_sample_rings);
void perf_events_deinit(struct perf_events *events);

/* On each thread in the scope, from where they pass to what it starts. */
MUST_CHECK struct error *perf_events_cover_threads(struct perf_events *events);
/* On each CPU, for whatever runs there in the scope's cgroup. */
MUST_CHECK struct error *perf_events_add_cpu_timers(struct perf_events *events,
						    struct perf_event_attr attributes);
MUST_CHECK struct error *perf_events_add_cpu_events(struct perf_events *events);
MUST_CHECK struct error *perf_events_add_cpu_news(struct perf_events *events);

void perf_events_set_paused(struct perf_events *events, bool is_paused);
/* Reports the processes that are new to the scope. Returns the sink that records are to go to. */
struct engine_sink perf_events_begin_drain(struct perf_events *events,
					   const struct engine_sink *sink);
/* Gives the timers on the CPUs another period, where that is due. Call it after a drain. */
void perf_events_vary_pace(struct perf_events *events);
/* Sets the engine's losses to those of the rings. Returns whether it read the events' counts too.
 */
bool perf_events_count_losses(struct perf_events *events, bool is_final);
