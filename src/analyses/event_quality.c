#include "analyses/event_quality.h"

#include "analyses/analysis.h"
#include "base/text.h"

enum {
	NEARLY_ALWAYS_PERCENT = 99
};

/* Cycles and instructions are an extra to hotspots. */
static bool is_missed(const struct part *part, const struct series *series)
{
	const struct analysis *analysis = analysis_named(part->facts[FACT_analysis].text);
	return series->problem && ((series->flags & SERIES_WAS_NAMED) || !analysis ||
				   analysis->plan.wishes != WISH_CPI);
}

/* One note for each reason. */
static void note_unsupported(const struct part *part, struct arena *arena, text_list *notes)
{
	AUTO(interner) struct interner told = {0};
	vector_each(series, &part->series) {
		bool is_new = false;
		if (is_missed(part, series))
			interner_add(&told, bytes_of_text(series->problem), &is_new);
		AUTO(buffer) struct buffer titles = {0};
		for (const struct series *other = series;
		     is_new && other <= vector_last(&part->series); other++)
			if (is_missed(part, other) && text_equal(other->problem, series->problem))
				put_format(&titles, "%s%s", titles.count ? ", " : "", other->title);
		if (is_new)
			NOTE("Not measured: %s; %s.", text_made_valid(arena, buffer_text(&titles)),
			     text_made_valid(arena, series->problem));
	}
}

static void note_sharing(const struct part *part, struct arena *arena, text_list *notes)
{
	double least = 100;
	uint64_t throttles = 0;
	vector_each(series, &part->series) {
		if (series->time_counted && !series->problem)
			least = MIN(least, percent_of(series->time_counted, series->time_enabled));
		throttles += series->throttles;
	}
	if (least < NEARLY_ALWAYS_PERCENT)
		NOTE("Events took turns on the CPU's counters, some for only %s of the time. Their "
		     "amounts are estimates, scaled up by as much.",
		     text_of_percent(arena, least));
	if (throttles)
		NOTE("Times that the kernel throttled an event: %s. Its amount is too low; give it "
		     "a longer period.",
		     text_of_count(arena, throttles));
}

static void note_skid(const struct selection *selection, struct arena *arena, text_list *notes)
{
	const struct metric *lead = &selection->profile->metrics.items[selection->metric];
	vector_each(series, &selection->profile->parts.items[0].part->series)
		if (series->time_counted && text_equal(series->key, lead->key) &&
		    !(series->flags & SERIES_IS_PRECISE))
			NOTE("'%s' is not sampled precisely, so a sample may be charged to an "
			     "instruction a little after its cause.",
			     lead->title);
}

static void note_io(const struct profile *profile, struct arena *arena, text_list *notes)
{
	uint64_t lost = profile_sum(profile, FACT_lost_io_calls),
		 estimated = profile_sum(profile, FACT_estimated_io_calls);
	if (metrics_find(&profile->metrics, METRIC_IO_TIME) &&
	    text_equal(profile_text(profile, FACT_engine, arena) ?: "", "ptrace"))
		NOTE("Each I/O call's time includes tens of microseconds of the tracer's, so quick "
		     "calls look far slower than they are. Calls and bytes are exact; for true "
		     "times, collect with sudo.");
	if (lost)
		NOTE("I/O calls lost because attune could not keep up: %s. Times and bytes are too "
		     "low by theirs.",
		     text_of_count(arena, lost));
	if (estimated)
		NOTE("I/O calls whose own stack was not taken: %s. They have that of a similar "
		     "call; their times, bytes and files are their own.",
		     text_of_count(arena, estimated));
}

void quality_note_events(const struct selection *selection, struct arena *arena, text_list *notes)
{
	const struct profile *profile = selection->profile;
	const struct part *part = profile->parts.items[0].part;
	note_unsupported(part, arena, notes);
	note_sharing(part, arena, notes);
	note_skid(selection, arena, notes);
	note_io(profile, arena, notes);
	vector_each(series, &part->series)
		if (series->time_counted && text_equal(series->key, METRIC_CYCLES) &&
		    profile_fact(profile, FACT_pipeline_refusal))
			NOTE("%s.", profile_text(profile, FACT_pipeline_refusal, arena));
}
