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

const char *known_metric_key(enum known_metric metric)
{
	return known[metric].key;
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
	return MAX(lead, other) >= metrics->known_count || (companions[lead] >> other & 1);
}
