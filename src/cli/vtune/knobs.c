#include "cli/vtune/knobs.h"

#include "base/text.h"

/* Every CPU has these, whatever it calls them. */
static const struct {
	const char *theirs, *name, *key;
} generic_events[] = {
	{"CPU_CLK_UNHALTED.THREAD", "cycles", "cycles"},
	{"INST_RETIRED.ANY", "instructions", "instructions"},
	{"CPU_CLK_UNHALTED.REF_TSC", "ref-cycles", "ref_cycles"},
};

/* Stacks, switches and annotations are always collected, by the best means there is. */
static const char *const needless_knobs[] = {
	"sampling-mode",
	"sampling-and-waits",
	"enable-stack-collection",
	"stack-type",
	"enable-user-sync",
	"enable-user-tasks",
	"enable-system-cswitch",
	"enable-context-switches",
	"enable-characterization-insights",
	"enable-driverless-collection",
	"collect-affinity",
	"analyze-loops",
	"analyze-openmp",
	"dram-bandwidth-limits",
	"pmu-collection-mode",
	"mem-object-size-min-thres",
	"accurate-cpu-time-detection",
	"collect-frontend-bound",
	"collect-bad-speculation",
	"collect-memory-bound",
	"collect-core-bound",
	"collect-retiring",
};

/* They ask for more data, and change none of the rest. */
static const struct {
	const char *name, *lack;
} unmet_knobs[] = {
	{"collect-memory-bandwidth", "memory bandwidth is not measured"},
	{"analyze-power-usage", "power is not measured"},
	{"analyze-throttling-reasons", "throttling is not measured"},
	{"analyze-mem-objects", "data objects are globals and regions, not single allocations"},
	{"enable-trip-counts", "trips of loops are not counted"},
	{"enable-call-counts", "calls are counted by 'attune collect call-graph'"},
};

const char *vtune_event_name(const char *key, const char *title)
{
	array_each(event, generic_events)
		if (text_equal(event->key, key))
			return event->theirs;
	return title;
}

/* NAME, and then perhaps :sa=PERIOD and :sample. */
static struct error *add_event(struct vtune_line *line, struct translation *translation,
			       char *event)
{
	const char *name = strsep(&event, ":"), *period = NULL;
	for (const char *modifier; (modifier = strsep(&event, ":"));) {
		if (text_starts_with(modifier, "sa="))
			period = modifier + strlen("sa=");
		else if (!text_equal(modifier, "sample"))
			return error_remedy(
				error_new("attune cannot honour the modifier '%s' of %s", modifier,
					  name),
				"write the event for: attune collect hw-events --event");
	}
	array_each(generic, generic_events)
		name = strcasecmp(name, generic->theirs) == 0 ? generic->name : name;
	translation_add(translation, "event",
			period ? arena_format(&line->arena, "%s:%s", name, period) : name);
	return NULL;
}

static struct error *translate_knob(struct vtune_line *line, struct translation *translation,
				    const char *name, char *value)
{
	bool is_off = text_equal(value, "false") || text_equal(value, "0");
	if (text_equal(name, "sampling-interval") || text_equal(name, "cpu-samples-interval")) {
		translation_add(translation, "interval", value);
		return NULL;
	}
	if (text_equal(name, "event-config")) {
		while (value)
			TRY(add_event(line, translation, strsep(&value, ",")));
		return NULL;
	}
	/* A limit there only saves VTune's time, and would cut stacks. */
	if (text_equal(name, "stack-size") && is_off) {
		translation_add(translation, "stack-limit", "64");
		return NULL;
	}
	bool is_needless = text_equal(name, "stack-size") || text_equal(name, "collection-detail");
	array_each(knob, needless_knobs)
		is_needless |= text_equal(name, *knob);
	if (text_equal(name, "collection-detail") && strstr(value, "count"))
		name = "enable-call-counts";
	array_each(knob, unmet_knobs) {
		if (!text_equal(name, knob->name))
			continue;
		if (!is_off)
			vtune_note(line, "-knob %s is not met: %s.", name, knob->lack);
		return NULL;
	}
	if (!is_needless)
		return error_remedy(error_new("attune cannot honour -knob %s", name),
				    "leave it out; 'attune collect --help' has what can be set");
	vtune_ignore(line, "knob ", name);
	return NULL;
}

struct error *translate_knobs(struct vtune_line *line, struct translation *translation)
{
	vector_each(option, &line->arguments.options) {
		if (!text_equal(option->spec->name, "knob"))
			continue;
		char *value = arena_strdup(&line->arena, option->value);
		const char *name = strsep(&value, "=");
		TRY(translate_knob(line, translation, name,
				   value ?: arena_strdup(&line->arena, "true")));
	}
	return NULL;
}
