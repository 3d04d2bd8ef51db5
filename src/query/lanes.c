#include "query/lanes.h"

#include "base/text.h"
#include "query/keys.h"

/* The rows of the threads show what these tell. */
static bool is_folded_into_threads(const struct series *series)
{
	return text_equal(series->key, SERIES_ROLES) || text_equal(series->key, SERIES_LOCK_WAITS);
}

static bool is_admitted(const struct window *window, const struct event *event)
{
	return !event->thread ||
	       filters_admit_process(window->profile, window->query, event->thread);
}

static void add_spans(struct lane *lane, const struct window *window, const struct track *track)
{
	uint64_t step = window_step(window);
	vector_each(event, &track->events) {
		uint64_t end = event->time + event->duration;
		if (end < window->begin || event->time > window->end || !is_admitted(window, event))
			continue;
		struct lane_span *last = lane->spans.count ? vector_last(&lane->spans) : NULL;
		if (last && (event->time < last->start + step || event->time < last->end)) {
			last->end = MAX(last->end, end);
			last->count++;
		} else {
			const char *name =
				event->subject
					? window->profile->subjects.items[event->subject].name
					: "";
			vector_push(&lane->spans, (struct lane_span){event->time, end, name, 1});
		}
	}
}

/* A reading holds until the next. */
static void add_readings(struct lane *lane, const struct window *window, const struct track *track)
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
			held = (struct lane_reading){true, event->value};
			if (event->time <= begin || held.value >= reading->value)
				*reading = held;
		}
	}
}

void lanes_init(struct lanes *lanes, const struct window *window)
{
	*lanes = (struct lanes){0};
	vector_each(track, &window->profile->events.tracks) {
		if (!track->events.count || is_folded_into_threads(track->series))
			continue;
		struct lane *lane = vector_push(&lanes->list, (struct lane){track->series});
		if (track->series->shape == EVENT_COUNTER) {
			lane->readings =
				ARENA_NEW(&lanes->arena, struct lane_reading, window->columns);
			add_readings(lane, window, track);
		} else {
			add_spans(lane, window, track);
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
