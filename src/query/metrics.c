#include "query/metrics.h"

#include "base/text.h"

static const struct metric known[] = {
#define X(key, title, unit) {#key, title, unit},
	KNOWN_METRICS(X)
#undef X
};

void metrics_init(struct metrics *metrics, bool has_waits)
{
	*metrics =
		(struct metrics){.known_count = has_waits ? KNOWN_METRIC_COUNT : KNOWN_wait_time};
	for (size_t i = 0; i < metrics->known_count; i++)
		vector_push(metrics, known[i]);
}

uint32_t metrics_index_of(struct metrics *metrics, struct metric metric)
{
	for (uint32_t i = 0; i < metrics->count; i++)
		if (text_equal(metrics->items[i].key, metric.key))
			return i;
	return vector_push(metrics, metric) - metrics->items;
}

void metrics_add_those_of_tasks(struct metrics *metrics)
{
	metrics->first_of_tasks = metrics->count;
	vector_push(metrics, (struct metric){METRIC_TASK_TIME, "Task time", UNIT_NANOSECONDS,
					     SERIES_OF_SUMS});
	vector_push(metrics, (struct metric){METRIC_TASK_COUNT, "Count", "tasks", SERIES_OF_SUMS});
}

void metrics_add_those_of_devices(struct metrics *metrics, bool has_delays, bool has_bytes)
{
	static const struct metric all[DEVICE_METRIC_COUNT] = {
		{METRIC_DEVICE_TIME, "Device time", UNIT_NANOSECONDS, SERIES_OF_SUMS},
		{METRIC_CALLS, "Calls", "calls", SERIES_OF_SUMS},
		{METRIC_TRANSFER_TIME, "Transfer time", UNIT_NANOSECONDS, SERIES_OF_SUMS},
		{METRIC_DEVICE_WAIT_TIME, "Wait for device", UNIT_NANOSECONDS, SERIES_OF_SUMS},
		{METRIC_QUEUE_DELAY, "Queue delay", UNIT_NANOSECONDS, SERIES_OF_SUMS},
		{METRIC_TRANSFERRED_BYTES, "Transferred", UNIT_BYTES, SERIES_OF_SUMS},
	};
	for (enum device_metric metric = 0; metric < DEVICE_METRIC_COUNT; metric++)
		if ((has_delays || metric != OF_QUEUE_DELAY) &&
		    (has_bytes || metric != OF_TRANSFERRED_BYTES))
			metrics->of_devices[metric] = metrics_index_of(metrics, all[metric]);
}

void metrics_finish(struct metrics *metrics)
{
	metrics->named_count = metrics->count;
	for (size_t i = 0; i < metrics->named_count; i++) {
		if (metrics->items[i].flags & SERIES_OF_EVENT) {
			metrics->items[i].samples = metrics->count;
			vector_push(metrics, (struct metric){"", "", "samples"});
		}
	}
}

const struct metric *metrics_find(const struct metrics *metrics, const char *key)
{
	metrics_each_named(metric, metrics)
		if (text_equal(metric->key, key))
			return metric;
	return NULL;
}

const char *known_metric_key(enum known_metric metric)
{
	return known[metric].key;
}

/* What a device does is shown together, and beside the host's metrics only its time. */
static bool devices_go_with(const struct metrics *metrics, uint32_t lead, uint32_t other)
{
	const uint32_t *of = metrics->of_devices;
	if (lead < metrics->known_count || lead == of[OF_DEVICE_WAIT_TIME])
		return other == of[OF_DEVICE_TIME] || other == of[OF_DEVICE_WAIT_TIME];
	return other && (other == of[OF_DEVICE_TIME] || other == of[OF_CALLS] ||
			 other == of[OF_TRANSFERRED_BYTES]);
}

static bool is_of_devices(const struct metrics *metrics, uint32_t index)
{
	array_each(metric, metrics->of_devices)
		if (*metric && *metric == index)
			return true;
	return text_equal(metrics->items[index].key, METRIC_BUILD_TIME);
}

bool metrics_go_together(const struct metrics *metrics, uint32_t lead, uint32_t other)
{
#define BIT(key) (1U << KNOWN_##key)
	static const uint32_t companions[KNOWN_METRIC_COUNT] = {
		[KNOWN_cpu_time] = BIT(spin_time) | BIT(overhead_time) | BIT(wait_time),
		[KNOWN_wait_time] = BIT(wait_count) | BIT(longest_wait),
		[KNOWN_wait_count] = BIT(wait_time) | BIT(longest_wait),
		[KNOWN_longest_wait] = BIT(wait_time) | BIT(wait_count),
		[KNOWN_wall_time] = BIT(cpu_time) | BIT(wait_time) | BIT(preempted_time),
		[KNOWN_critical_time] = BIT(cpu_time),
	};
#undef BIT
	if (is_of_devices(metrics, lead) || is_of_devices(metrics, other))
		return devices_go_with(metrics, lead, other);
	const struct metric *beside = &metrics->items[other];
	/* A ratio tells these better. */
	if ((beside->flags & SERIES_FEEDS_FORMULAS) ||
	    text_equal(beside->key, METRIC_LOAD_LATENCY) ||
	    text_equal(beside->key, METRIC_FREED_BYTES))
		return false;
	if (lead >= metrics->known_count && other < metrics->known_count)
		return other == KNOWN_cpu_time;
	return other >= metrics->known_count || (companions[lead] >> other & 1);
}
