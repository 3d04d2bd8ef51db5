/* What can be added up: the series that a result stores, and what follows from them. */
#pragma once

#include "base/vector.h"
#include "model/records.h"

/* The keys are part of the interface. */
#define KNOWN_METRICS(X)                                    \
	X(cpu_time, "CPU time", UNIT_NANOSECONDS)           \
	X(effective_time, "Effective", UNIT_NANOSECONDS)    \
	X(spin_time, "Spin", UNIT_NANOSECONDS)              \
	X(overhead_time, "Overhead", UNIT_NANOSECONDS)      \
	X(wait_time, "Wait time", UNIT_NANOSECONDS)         \
	X(wait_count, "Waits", "waits")                     \
	X(longest_wait, "Longest", UNIT_NANOSECONDS)        \
	X(preempted_time, "Preempted", UNIT_NANOSECONDS)    \
	X(wall_time, "Wall time", UNIT_NANOSECONDS)         \
	X(critical_time, "Critical time", UNIT_NANOSECONDS) \
	X(caused_wait_time, "Wait caused", UNIT_NANOSECONDS)

enum known_metric {
#define X(key, title, unit) KNOWN_##key,
	KNOWN_METRICS(X)
#undef X
	KNOWN_METRIC_COUNT
};

/* The last two may be unknown. */
enum device_metric {
	OF_DEVICE_TIME,
	OF_CALLS,
	OF_TRANSFER_TIME,
	OF_DEVICE_WAIT_TIME,
	OF_QUEUE_DELAY,
	OF_TRANSFERRED_BYTES,
	DEVICE_METRIC_COUNT
};

struct metric {
	const char *key, *title, *unit;
	uint32_t flags;	  /* enum series_flag */
	uint32_t samples; /* of an event: the index of the metric that counts its samples */
};

/* The known ones come first, at their own numbers; a result without waits has only those of CPU. */
struct metrics {
	struct metric *items;
	size_t count, capacity;
	size_t known_count;
	size_t first_of_tasks; /* their time, and then their count; 0 if there are none */
	uint32_t of_devices[DEVICE_METRIC_COUNT]; /* indexes, or 0 */
	size_t named_count; /* the rest count samples, and cannot be asked for */
};

#define metrics_each_named(metric, metrics)                  \
	for (const struct metric *metric = (metrics)->items; \
	     metric < (metrics)->items + (metrics)->named_count; metric++)

void metrics_init(struct metrics *metrics, bool has_waits);
/* Adds it if its key is new. Borrows its texts. */
uint32_t metrics_index_of(struct metrics *metrics, struct metric metric);
void metrics_add_those_of_tasks(struct metrics *metrics);
void metrics_add_those_of_devices(struct metrics *metrics, bool has_delays, bool has_bytes);
/* Once all are added. */
void metrics_finish(struct metrics *metrics);
/* NULL if there is none. */
const struct metric *metrics_find(const struct metrics *metrics, const char *key);
const char *known_metric_key(enum known_metric metric);
/* Whether a display of `lead` should show `other` beside it. */
bool metrics_go_together(const struct metrics *metrics, uint32_t lead, uint32_t other);

static inline bool metrics_have(const struct metrics *metrics, enum known_metric metric)
{
	return metric < metrics->known_count;
}

static inline bool metric_is_of_tasks(const struct metrics *metrics, uint32_t metric)
{
	return metrics->first_of_tasks && metric - metrics->first_of_tasks < 2;
}

static inline bool metrics_have_events(const struct metrics *metrics)
{
	return metrics->count > metrics->named_count;
}

/* Without waits, the number of KNOWN_longest_wait may be that of any other metric. */
static inline bool metric_adds_up(const struct metrics *metrics, uint32_t metric)
{
	return metric != KNOWN_longest_wait || !metrics_have(metrics, KNOWN_longest_wait);
}

static inline void metrics_combine(const struct metrics *metrics, uint32_t metric, uint64_t *sum,
				   uint64_t value)
{
	*sum = metric_adds_up(metrics, metric) ? *sum + value : MAX(*sum, value);
}

/* In pairs, which the compiler takes at once. */
static inline void amounts_add(uint64_t *restrict sums, const uint64_t *restrict values,
			       size_t count)
{
	for (size_t i = 0; i + 1 < count; i += 2) {
		sums[i] += values[i];
		sums[i + 1] += values[i + 1];
	}
	if (count % 2)
		sums[count - 1] += values[count - 1];
}

/* Both are by metric. */
static inline void metrics_combine_all(const struct metrics *metrics, uint64_t *restrict sums,
				       const uint64_t *restrict values)
{
	uint64_t surplus = metrics_have(metrics, KNOWN_longest_wait)
				   ? MIN(sums[KNOWN_longest_wait], values[KNOWN_longest_wait])
				   : 0;
	amounts_add(sums, values, metrics->count);
	if (surplus)
		sums[KNOWN_longest_wait] -= surplus;
}
