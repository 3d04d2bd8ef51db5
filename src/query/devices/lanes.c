/* The use of devices over time, and a lane for each of the busiest queues. */
#include "query/lanes.h"

#include "base/clock.h"
#include "query/devices/use.h"

enum {
	MOST_QUEUES = 16
};

static void add_stretch(void *strips, uint32_t device, enum device_use use, uint64_t start,
			uint64_t end)
{
	(void)device;
	strip_add((struct strip *)strips + use, start, end);
}

static void add_uses(struct lanes *lanes, const struct window *window)
{
	struct strip strips[USE_COUNT];
	array_each(strip, strips)
		*strip = strip_of(window, &lanes->arena);
	device_uses_visit(window->profile, window->query,
			  (struct use_visitor){strips, add_stretch});
	for (enum device_use use = 0; use < USE_COUNT; use++) {
		struct lane_reading *readings =
			ARENA_NEW(&lanes->arena, struct lane_reading, window->columns);
		for (uint32_t column = 0; column < window->columns; column++)
			readings[column] = (struct lane_reading){
				ns_to_seconds(strips[use].time[column]),
				window_edge(window, column + 1) - window_edge(window, column)};
		const struct series *series = device_use_series(use);
		vector_push(&lanes->list, (struct lane){series, series->title, UNIT_SECONDS,
							.readings = readings});
	}
}

/* Gives each queue the number of its lane. They do not depend on the range of time. */
static void choose_lanes(struct lanes *lanes, const struct window *window, uint32_t *lane_by_queue)
{
	const struct device_index *index = &window->profile->devices;
	AUTO_FREE uint64_t *times = must_calloc(index->queues.count, sizeof(*times));
	vector_each(operation, &index->operations)
		if (query_admits_queue(window->profile, window->query, operation))
			times[operation->queue] += operation->end - operation->start + 1;
	bool *has_own = ARENA_NEW(&lanes->arena, bool, index->queues.count);
	for (size_t round = 0; round < MOST_QUEUES; round++) {
		uint32_t best = 0;
		for (uint32_t queue = 1; queue < index->queues.count; queue++)
			best = !has_own[queue] && times[queue] > times[best] ? queue : best;
		has_own[best] = true;
	}
	for (uint32_t queue = 1; queue < index->queues.count; queue++) {
		if (has_own[queue]) {
			vector_push(&lanes->list,
				    (struct lane){.title = index->queues.items[queue].name,
						  .unit = ""});
			lane_by_queue[queue] = lanes->list.count;
		}
	}
	size_t own_lanes = lanes->list.count;
	for (uint32_t queue = 1; queue < index->queues.count; queue++) {
		if (has_own[queue] || !times[queue])
			continue;
		if (lanes->list.count == own_lanes)
			vector_push(&lanes->list,
				    (struct lane){.title = "Other queues", .unit = ""});
		lane_by_queue[queue] = lanes->list.count;
	}
}

void lanes_add_devices(struct lanes *lanes, const struct window *window)
{
	const struct profile *profile = window->profile;
	add_uses(lanes, window);
	uint32_t *lane_by_queue = ARENA_NEW(&lanes->arena, uint32_t, profile->devices.queues.count);
	choose_lanes(lanes, window, lane_by_queue);
	vector_each(operation, &profile->devices.operations) {
		uint32_t number = lane_by_queue[operation->queue];
		struct lane_span *span =
			!number ? NULL
				: lane_add_span(
					  &lanes->list.items[number - 1], window,
					  (struct lane_span){
						  operation->start, operation->end,
						  profile->subjects.items[operation->name].name, 1,
						  operation});
		if (span)
			span->is_critical |= operation->is_critical;
	}
}
