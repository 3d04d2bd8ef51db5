#include "import/perf/series.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"

static bool is_software(const struct perf_event_attr *attributes, uint64_t config)
{
	return attributes->type == PERF_TYPE_SOFTWARE && attributes->config == config;
}

/* A file that perf did not finish has no names. */
static const char *name_of(struct arena *arena, const struct recorded_event *event)
{
	const struct perf_event_attr *attributes = &event->attributes;
	uint32_t config = attributes->config;
	if (attributes->type == PERF_TYPE_HARDWARE && config <= PERF_COUNT_HW_INSTRUCTIONS)
		return config == PERF_COUNT_HW_CPU_CYCLES ? METRIC_CYCLES : METRIC_INSTRUCTIONS;
	if (!event->name)
		return arena_format(arena, "event %" PRIu32 ":%" PRIu64, attributes->type,
				    (uint64_t)attributes->config);
	const char *colon = strrchr(event->name, ':');
	bool has_modifiers = attributes->type != PERF_TYPE_TRACEPOINT && colon &&
			     !colon[1 + strspn(colon + 1, "ukhIGHpPSDWebR")];
	return has_modifiers ? arena_copy(arena, event->name, colon - event->name) : event->name;
}

static bool have_same_scope(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return a->exclude_user == b->exclude_user && a->exclude_kernel == b->exclude_kernel;
}

/* A hybrid CPU has a generic event once for each kind of core, which the high bits tell. */
static bool is_twin(const struct perf_event_attr *a, const struct perf_event_attr *b)
{
	return (a->type == PERF_TYPE_HARDWARE || a->type == PERF_TYPE_HW_CACHE) &&
	       a->type == b->type && a->config != b->config &&
	       (uint32_t)a->config == (uint32_t)b->config && have_same_scope(a, b);
}

static series_id declare_cpu_time(struct transcript *transcript,
				  const struct perf_event_attr *attributes)
{
	if (attributes->sample_period)
		capture_write_number(&transcript->writer, FACT_interval,
				     attributes->freq ? NS_PER_SECOND / attributes->sample_freq
						      : attributes->sample_period);
	return journal_declare(&transcript->journal, JOURNAL_CPU_TIME);
}

static series_id declare(struct recording *recording, const struct recorded_event *event)
{
	struct transcript *transcript = recording->transcript;
	const struct perf_event_attr *attributes = &event->attributes;
	bool is_clock = is_software(attributes, PERF_COUNT_SW_CPU_CLOCK) ||
			is_software(attributes, PERF_COUNT_SW_TASK_CLOCK);
	if (is_clock && !transcript->journal.series[JOURNAL_CPU_TIME])
		return declare_cpu_time(transcript, attributes);
	const char *name = name_of(&transcript->arena, event);
	vector_each(other, &recording->events) {
		if (other->series && is_twin(&other->attributes, attributes))
			return other->series;
		if (event->name && other->attributes.type == attributes->type &&
		    other->attributes.config == attributes->config &&
		    !have_same_scope(&other->attributes, attributes))
			name = event->name;
	}
	return transcript_add_series(transcript, name, is_clock ? UNIT_NANOSECONDS : UNIT_EVENTS,
				     SERIES_OF_EVENT | SERIES_WAS_NAMED |
					     (attributes->precise_ip ? SERIES_IS_PRECISE : 0));
}

void recording_declare_series(struct recording *recording)
{
	vector_each(event, &recording->events)
		if (!event->series && !is_software(&event->attributes, PERF_COUNT_SW_DUMMY))
			event->series = declare(recording, event);
}
