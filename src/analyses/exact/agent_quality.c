#include "analyses/event_quality.h"
#include "analyses/exact/exact.h"
#include "base/clock.h"
#include "base/text.h"
#include "query/marks.h"

enum {
	MOST_REASONS = 8
};

struct untraced {
	struct arena *arena;
	text_list *notes;
	size_t reasons, only_counted;
};

static void note_reason(void *context, const struct profile *profile, const struct event *event)
{
	struct untraced *untraced = context;
	untraced->only_counted += (event->flags & EVENT_ONLY_COUNTED) != 0;
	if (!event->stack && untraced->reasons++ < MOST_REASONS)
		vector_push(untraced->notes,
			    arena_format(untraced->arena, "%s.",
					 profile->subjects.items[event->subject].name));
}

static void note_untraced(const struct profile *profile, struct arena *arena, text_list *notes)
{
	struct untraced untraced = {arena, notes};
	profile_visit_markers(profile, SERIES_UNTRACED, note_reason, &untraced);
	uint64_t functions = profile_sum(profile, FACT_untraced_functions);
	if (untraced.reasons > MOST_REASONS)
		NOTE("'attune report untraced' has %zu more such reasons.",
		     untraced.reasons - MOST_REASONS);
	if (functions || untraced.only_counted)
		NOTE("Functions that could not be traced: %s; that are counted but not timed: %s. "
		     "Their time and callees go to their callers; 'attune report untraced' has the "
		     "reasons.",
		     text_of_count(arena, functions), text_of_count(arena, untraced.only_counted));
}

static void note_losses(const struct profile *profile, struct arena *arena, text_list *notes)
{
	static const struct {
		enum fact_key key;
		const char *what, *meaning;
	} losses[] = {
		{FACT_lost_annotations, "Annotations",
		 "They came faster than attune could take them, or past one of its limits; tasks "
		 "may be missing, or seem not to end."},
		{FACT_lost_allocations, "Records of allocating and freeing",
		 "attune had stalled, so all amounts may be off."},
		{FACT_lost_calls, "Calls",
		 "There was no room for more threads or paths; choose fewer functions."},
		{FACT_lost_operations, "Records of devices",
		 "They came faster than attune could take them, or a process ended before its "
		 "driver had handed them over; the devices did more than is shown."},
	};
	array_each(loss, losses)
		if (profile_sum(profile, loss->key))
			NOTE("%s lost: %s. %s", loss->what,
			     text_of_count(arena, profile_sum(profile, loss->key)), loss->meaning);
}

static void note_untimed(const struct profile *profile, struct arena *arena, text_list *notes)
{
	size_t count = profile->devices.operations.count - profile->devices.endings.count;
	if (count)
		NOTE("Kernels and transfers that are counted, but have no times: %s. They failed "
		     "or had "
		     "not finished, or their driver gave none that could be right.",
		     text_of_count(arena, count));
}

void quality_note_agents(const struct selection *selection, struct arena *arena, text_list *notes)
{
	const struct profile *profile = selection->profile;
	const struct query *query = selection->query;
	note_losses(profile, arena, notes);
	note_untraced(profile, arena, notes);
	note_untimed(profile, arena, notes);
	const struct fact *interval = profile_fact(profile, FACT_allocation_interval);
	if (interval)
		NOTE("Allocations were sampled about every %s, so their amounts are estimates. "
		     "Mappings and blocks of that size are exact.",
		     text_of_size(arena, (double)interval->number, "B"));
	if (metrics_find(&profile->metrics, METRIC_PEAK_BYTES) && profile->processes.count > 2)
		NOTE("Each process has its own peak, and 'At peak' adds those up; the timeline has "
		     "what they held together.");
	if (!profile->is_sampled && (query->begin || query->end || profile->kept_from))
		NOTE("Amounts are summed over periods of 0.1 s or more, and one that is partly in "
		     "the range counts in proportion.");
	if (query_is_about_tasks(query) && metrics_find(&profile->metrics, METRIC_IO_TIME))
		NOTE("I/O is summed over up to 10 ms, and shared among the tasks of that time in "
		     "proportion.");
}
