#include "engines/perf/sampled_events.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/memory.h"

static bool may_share_counters(const struct event_set *set)
{
	vector_each(event, set)
		if (!event->series.problem && !event_is_of_kernel(event))
			return true;
	return false;
}

static int open_one(struct sampled_events *events, struct perf_event_attr attributes,
		    struct perf_place place, uint32_t number, int leader)
{
	attributes.inherit = place.is_inherited;
	int fd = perf_open_in_group(attributes, place.target, place.cpu, leader, place.flags);
	uint64_t id = 0;
	if (fd < 0)
		return fd;
	vector_push(&events->opened, (struct opened_event){fd, place.cpu, number, leader < 0});
	if (number && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0)
		map_put(&events->number_by_id, id, number);
	return fd;
}

static int open_all(struct sampled_events *events, struct perf_features features, uint64_t interval,
		    struct perf_place place)
{
	struct event_set *set = events->set;
	if (may_share_counters(set) &&
	    open_one(events, perf_stopwatch_attributes(), place, 0, -1) < 0)
		return errno;
	uint32_t group = 0;
	int leader = -1;
	vector_each(event, set) {
		const struct event_variant *variant = event_variant_on(event, place.cpu);
		if (event->series.problem || !variant)
			continue;
		bool follows = event->group && event->group == group;
		int fd = open_one(events, perf_event_attributes(features, event, variant, interval),
				  place, event - set->items + 1, follows ? leader : -1);
		if (fd < 0 && (event->is_required || errno == ESRCH))
			return errno;
		if (fd < 0) {
			event->series.problem =
				arena_format(&set->machine.arena, "it could not be opened: %m");
		} else if (!follows) {
			group = event->group;
			leader = fd;
		}
		event->is_open |= fd >= 0;
	}
	return 0;
}

int sampled_events_open(struct sampled_events *events, struct perf_features features,
			uint64_t interval, struct perf_place place)
{
	if (!events->set)
		return 0;
	vector_extend_to(&events->of_closed, events->set->count);
	size_t first = events->opened.count;
	int code = open_all(events, features, interval, place);
	if (events->opened.count > first)
		events->opened.items[first].is_first_of_place = true;
	return code;
}

void sampled_events_set_paused(const struct sampled_events *events, size_t first, bool is_paused)
{
	for (size_t i = first; i < events->opened.count; i++)
		if (events->opened.items[i].leads)
			ioctl(events->opened.items[i].fd,
			      is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

void sampled_events_close_from(struct sampled_events *events, size_t first)
{
	while (events->opened.count > first)
		close(events->opened.items[--events->opened.count].fd);
}

/* An event's own time_enabled also grows while its thread is on another CPU, hence `stopwatch`. */
static void add_count(const struct sampled_events *events, const struct opened_event *opened,
		      uint64_t *stopwatch, struct event_sum *sums)
{
	struct perf_count count = perf_read_count(opened->fd);
	if (!opened->number) {
		*stopwatch = count.time_running;
		return;
	}
	struct event_sum *sum = &sums[opened->number - 1];
	sum->count += count.value;
	sum->lost += count.lost;
	if (!event_is_of_kernel(&events->set->items[opened->number - 1])) {
		sum->time_enabled += MAX(*stopwatch, count.time_running);
		sum->time_counted += count.time_running;
	}
}

/* A stopwatch has no ring, and so cannot tell. */
static bool has_place_ended(const struct sampled_events *events, const struct opened_event *first)
{
	const struct opened_event *witness = first + !first->number;
	return witness <= vector_last(&events->opened) && witness->number &&
	       perf_has_ended(witness->fd);
}

void sampled_events_close_ended(struct sampled_events *events)
{
	size_t kept = 0;
	uint64_t stopwatch = 0;
	bool has_ended = false;
	vector_each(opened, &events->opened) {
		if (opened->is_first_of_place)
			has_ended = has_place_ended(events, opened);
		if (has_ended) {
			add_count(events, opened, &stopwatch, events->of_closed.items);
			close(opened->fd);
		} else {
			events->opened.items[kept++] = *opened;
		}
	}
	events->opened.count = kept;
}

uint64_t sampled_events_read(struct sampled_events *events)
{
	if (!events->of_closed.count)
		return 0;
	AUTO_FREE struct event_sum *sums =
		must_copy(events->of_closed.items, events->of_closed.count * sizeof(*sums));
	uint64_t stopwatch = 0, lost = 0;
	vector_each(opened, &events->opened)
		add_count(events, opened, &stopwatch, sums);
	for (size_t i = 0; i < events->of_closed.count; i++) {
		struct pmu_event *event = &events->set->items[i];
		event->count = sums[i].count;
		event->series.time_enabled = sums[i].time_enabled;
		event->series.time_counted = sums[i].time_counted;
		lost += sums[i].lost;
	}
	return lost;
}

void sampled_events_deinit(struct sampled_events *events)
{
	sampled_events_close_from(events, 0);
	vector_free(&events->opened);
	vector_free(&events->of_closed);
	map_deinit(&events->number_by_id);
}
