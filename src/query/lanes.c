#include "query/lanes.h"

#include "base/clock.h"
#include "base/text.h"
#include "query/counters.h"
#include "query/devices/use.h"

/* The rows of the threads, or the top-down tree, show what these tell. */
static bool is_told_elsewhere(const struct series *series)
{
	return text_equal(series->key, SERIES_ROLES) || text_equal(series->key, SERIES_UNTRACED) ||
	       text_equal(series->key, METRIC_PEAK_BYTES) ||
	       text_equal(series->key, METRIC_WALL_TIME) ||
	       text_equal(series->key, SERIES_LOCK_WAITS) ||
	       (series->flags & SERIES_FEEDS_FORMULAS);
}

static bool is_of_sums(const struct series *series)
{
	array_each(key, ((const char *const[]){METRIC_IO_TIME, METRIC_IO_CALLS, METRIC_READ_BYTES,
					       METRIC_WRITTEN_BYTES}))
		if (text_equal(series->key, *key))
			return true;
	return series->flags & SERIES_OF_SUMS;
}

static bool is_admitted(const struct window *window, const struct event *event)
{
	return !event->thread ||
	       filters_admit_process(window->profile, window->query, event->thread);
}

/* The one before a pause or the end may be too short for counters that move in steps. */
static struct event take_reading(const struct track *track, size_t *index)
{
	struct event reading = track->events.items[(*index)++];
	const struct event *next = track->events.items + *index;
	if (track_is_counter(track) && *index < track->events.count &&
	    next->time == reading.time + reading.duration &&
	    next->duration < reading.duration / 2) {
		reading.duration += next->duration;
		reading.value += next->value;
		++*index;
	}
	return reading;
}

static void add_growth(struct lane *lane, const struct window *window, const struct track *track)
{
	double scale = text_equal(lane->unit, UNIT_SECONDS) ? ns_to_seconds(1) : 1;
	for (size_t i = 0; i < track->events.count;) {
		struct event event = take_reading(track, &i);
		/* The first reading is taken just before the run starts. */
		uint64_t first = MAX(event.time, window->profile->start_time);
		uint64_t last = MIN(event.time + event.duration, window->profile->end_time);
		uint64_t start = MAX(first, window->begin), end = MIN(last, window->end);
		while (start < end && is_admitted(window, &event)) {
			uint32_t column = window_column(window, start);
			uint64_t time = MIN(end, window_edge(window, column + 1)) - start;
			lane->readings[column].value +=
				scale * (double)event.value * (double)time / (double)(last - first);
			lane->readings[column].time += time;
			start += time;
		}
	}
	/* An interval is stored only where there is something, so the rest is known to be 0. */
	for (uint32_t column = 0; track->metric && column < window->columns; column++)
		lane->readings[column].time =
			window_edge(window, column + 1) - window_edge(window, column);
}

struct lane_span *lane_add_span(struct lane *lane, const struct window *window,
				struct lane_span span)
{
	if (span.end < window->begin || span.start > window->end)
		return NULL;
	struct lane_span *last = lane->spans.count ? vector_last(&lane->spans) : NULL;
	if (!last || (span.start >= last->start + window_step(window) && span.start >= last->end))
		return vector_push(&lane->spans, span);
	last->end = MAX(last->end, span.end);
	last->count++;
	return last;
}

static void add_span(struct lane *lane, const struct window *window, const struct event *event)
{
	const char *name =
		event->subject ? window->profile->subjects.items[event->subject].name : "";
	if (is_admitted(window, event))
		lane_add_span(
			lane, window,
			(struct lane_span){event->time, event->time + event->duration, name, 1});
}

/* The names that take the most time get a lane each, and the rest share one. */
static void add_lanes_by_name(struct lanes *lanes, const struct window *window,
			      const struct track *track)
{
	enum {
		MOST_NAMES = 6
	};
	const struct subject *subjects = window->profile->subjects.items;
	AUTO(map) struct map times = {0}, lane_by_name = {0};
	vector_each(event, &track->events)
		map_put(&times, subjects[event->subject].id,
			map_get(&times, subjects[event->subject].id) + event->duration + 1);
	const char *title = text_made_valid(&lanes->arena, track->series->title);
	while (times.count && lane_by_name.count < MOST_NAMES) {
		struct map_entry longest = {0};
		map_each(time, &times)
			longest = time->value > longest.value ? *time : longest;
		map_remove(&times, longest.key);
		vector_push(&lanes->list, (struct lane){track->series,
							arena_format(&lanes->arena, "%s: %s", title,
								     subjects[longest.key].name),
							""});
		map_put(&lane_by_name, longest.key, lanes->list.count);
	}
	if (times.count)
		vector_push(&lanes->list,
			    (struct lane){track->series,
					  arena_format(&lanes->arena, "%s: others", title), ""});
	vector_each(event, &track->events)
		add_span(&lanes->list.items[(map_get(&lane_by_name, subjects[event->subject].id)
						     ?: lanes->list.count) -
					    1],
			 window, event);
}

static double level_of(const struct track *track, const struct event *event)
{
	double real;
	memcpy(&real, &event->value, sizeof(real));
	return track->series->flags & SERIES_IS_REAL ? real : (double)event->value;
}

/* A reading holds until the next. */
static void add_levels(struct lane *lane, const struct window *window, const struct track *track)
{
	struct lane_reading held = {0};
	const struct event *event = track->events.items;
	for (uint32_t column = 0; column < window->columns; column++) {
		uint64_t begin = window_edge(window, column), end = window_edge(window, column + 1);
		struct lane_reading *reading = &lane->readings[column];
		*reading = held;
		for (; event <= vector_last(&track->events) && event->time < end; event++) {
			if (!is_admitted(window, event))
				continue;
			held = (struct lane_reading){level_of(track, event),
						     MAX(end - begin, UINT64_C(1))};
			if (event->time <= begin || !reading->time || held.value >= reading->value)
				*reading = held;
		}
	}
}

void lanes_init(struct lanes *lanes, const struct window *window)
{
	*lanes = (struct lanes){0};
	if (profile_uses_devices(window->profile))
		lanes_add_devices(lanes, window);
	vector_each(track, &window->profile->events.tracks) {
		if (!track->events.count || is_told_elsewhere(track->series))
			continue;
		if (instance_kind_of(track->series) < INSTANCE_KIND_COUNT) {
			add_lanes_by_name(lanes, window, track);
			continue;
		}
		const char *unit = text_equal(track->series->unit, UNIT_NANOSECONDS)
					   ? UNIT_SECONDS
					   : text_made_valid(&lanes->arena, track->series->unit);
		struct lane *lane = vector_push(
			&lanes->list,
			(struct lane){track->series,
				      text_made_valid(&lanes->arena, track->series->title), unit});
		if (track_is_counter(track) || is_of_sums(track->series)) {
			lane->is_level = track_is_level(track);
			lane->readings =
				ARENA_NEW(&lanes->arena, struct lane_reading, window->columns);
			(lane->is_level ? add_levels : add_growth)(lane, window, track);
		} else {
			vector_each(event, &track->events)
				add_span(lane, window, event);
		}
	}
}

void lanes_deinit(struct lanes *lanes)
{
	vector_each(lane, &lanes->list)
		vector_free(&lane->spans);
	vector_free(&lanes->list);
	arena_deinit(&lanes->arena);
}

double rate_of(const char *unit, bool is_level, double value, double seconds)
{
	return is_level ? value : value / seconds * (text_equal(unit, UNIT_SECONDS) ? 100 : 1);
}

const char *rate_unit(const char *unit, bool is_level, struct arena *arena)
{
	return is_level				? unit
	       : text_equal(unit, UNIT_SECONDS) ? UNIT_PERCENT
						: arena_format(arena, "%s/s", unit);
}
