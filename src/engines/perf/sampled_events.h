/* The descriptors by which the events of a set are sampled, beside the timers. */
#pragma once

#include "base/map.h"
#include "engines/perf/access.h"

struct opened_event {
	int fd, cpu;
	uint32_t number; /* 0 for a stopwatch, which the events after it are held against */
	bool leads, is_first_of_place;
};

struct event_sum {
	uint64_t count, time_enabled, time_counted, lost;
};

/* Zeroed but for its set, which may be NULL, it is empty. */
struct sampled_events {
	struct event_set *set;
	VECTOR(struct opened_event) opened;
	struct map number_by_id;
	VECTOR(struct event_sum) of_closed; /* by number, less 1 */
};

struct perf_place {
	int target, cpu;
	unsigned long flags;
	bool is_inherited;
};

/* Opens them all, disabled. Returns 0 or an errno value. */
int sampled_events_open(struct sampled_events *events, struct perf_features features,
			uint64_t interval, struct perf_place place);
/* These two apply to those from `first` on. */
void sampled_events_set_paused(const struct sampled_events *events, size_t first, bool is_paused);
void sampled_events_close_from(struct sampled_events *events, size_t first);
/* Closes those whose threads have all ended, and keeps their counts. */
void sampled_events_close_ended(struct sampled_events *events);
/* Sets the count and the times of each event. Returns how many samples were lost. */
uint64_t sampled_events_read(struct sampled_events *events);
void sampled_events_deinit(struct sampled_events *events);

/* NULL if the id is not that of one of them. */
static inline struct pmu_event *sampled_event_of(const struct sampled_events *events, uint64_t id)
{
	uint32_t number = events ? map_get(&events->number_by_id, id) : 0;
	return number ? &events->set->items[number - 1] : NULL;
}
