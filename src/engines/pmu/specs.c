#include "engines/pmu/specs.h"

#include <ctype.h>

#include "base/text.h"
#include "engines/pmu/names.h"

enum {
	MOST_PERIOD_DIGITS = 15,
	/* The kernel would raise a shorter one without saying so. */
	SHORTEST_CLOCK_PERIOD = 10000,
};

struct pmu_event *event_set_find(const struct event_set *events, const char *key)
{
	vector_each(event, events)
		if (text_equal(event->series.key, key))
			return event;
	return NULL;
}

/* Cuts off the last part if it has only these characters. */
static const char *take_suffix(char *name, const char *characters)
{
	char *colon = strrchr(name, ':');
	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, characters)])
		return NULL;
	*colon = 0;
	return colon + 1;
}

static void apply_modifiers(const char *modifiers, struct pmu_event *event)
{
	unsigned precision = 0;
	for (const char *letter = modifiers; *letter; letter++)
		precision += *letter == 'p';
	event->wants_precise = !precision;
	for (size_t i = 0; i < event->variant_count; i++) {
		struct perf_event_attr *attributes = &event->variants[i].attributes;
		attributes->exclude_kernel |= strchr(modifiers, 'u') && !strchr(modifiers, 'k');
		attributes->exclude_user |= strchr(modifiers, 'k') && !strchr(modifiers, 'u');
		attributes->precise_ip = MIN(precision, 3U);
	}
}

static const char *unit_of(const struct pmu_event *event)
{
	const struct perf_event_attr *attributes = &event->variants[0].attributes;
	return attributes->type == PERF_TYPE_SOFTWARE &&
			       attributes->config <= PERF_COUNT_SW_TASK_CLOCK
		       ? UNIT_NANOSECONDS
		       : UNIT_EVENTS;
}

static struct error *add_named(struct event_set *events, char *name, uint32_t group)
{
	struct arena *arena = &events->machine.arena;
	const char *period = take_suffix(name, "0123456789");
	struct pmu_event event = {
		{.key = key_of_name(arena, name),
		 .title = arena_strdup(arena, name),
		 .flags = SERIES_OF_EVENT | SERIES_WAS_NAMED},
		.period = period ? strtoull(period, NULL, 10) : 0,
		.group = group,
		.is_required = true,
	};
	if (period && (!event.period || strlen(period) > MOST_PERIOD_DIGITS))
		return error_remedy(error_usage("%s is no period for '%s'", period, name),
				    "give the number of events between samples, or leave it out");
	if (event_set_find(events, event.series.key) || events->count >= MOST_EVENTS / 2)
		return error_remedy(error_usage("the event '%s' is one too many", name),
				    "name each once, and at most %d", MOST_EVENTS / 2);
	const char *modifiers = take_suffix(name, "ukp") ?: "";
	TRY(event_look_up(&events->machine, name, &event));
	apply_modifiers(modifiers, &event);
	event.series.unit = unit_of(&event);
	if (period && event.period < SHORTEST_CLOCK_PERIOD &&
	    text_equal(event.series.unit, UNIT_NANOSECONDS))
		return error_remedy(error_usage("%s is too short a period for '%s'", period, name),
				    "give it in nanoseconds, and at least %d",
				    SHORTEST_CLOCK_PERIOD);
	vector_push(events, event);
	return NULL;
}

struct error *event_set_add_spec(struct event_set *events, const char *spec)
{
	uint32_t group = 0;
	bool is_in_terms = false;
	char *name = arena_strdup(&events->machine.arena, spec);
	for (char *at = name;; at++) {
		char mark = *at;
		is_in_terms ^= mark == '/';
		if (mark && (is_in_terms || !strchr("{},", mark)))
			continue;
		*at = 0;
		if ((mark == '{' && (group || *name)) || (mark == '}' && !group) ||
		    (!mark && (group || !*spec)))
			return error_remedy(error_usage("'%s' is not an event or a group", spec),
					    "write NAME[:PERIOD], or '{NAME,NAME}'");
		if (*name)
			TRY(add_named(events, name, group));
		if (!mark)
			return NULL;
		group = mark == '{' ? ++events->groups : mark == '}' ? 0 : group;
		name = at + 1;
	}
}

struct pmu_event *event_set_add_known(struct event_set *events, const char *name, const char *key,
				      const char *title)
{
	struct pmu_event event = {
		{.key = key, .title = title, .unit = UNIT_EVENTS, SERIES_OF_EVENT}};
	if (event_set_find(events, key))
		return event_set_find(events, key);
	error_free(event_look_up(&events->machine, name, &event));
	return vector_push(events, event);
}
