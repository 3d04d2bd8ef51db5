#include "analyses/study.h"

#include "query/stack_traits.h"

enum {
	WASTEFUL_PERCENT = 10
};

const char *study_function_name(const struct study *study, uint64_t function)
{
	AUTO(buffer) struct buffer name = {0};
	put_name_without_arguments(&name, study->profile->functions.items[function].name, 0, "<…>");
	return arena_strdup(study->arena, buffer_text(&name));
}

void study_add_finding(const struct study *study, const char *title, struct buffer *detail)
{
	findings_add(study->findings, title, arena_strdup(study->arena, buffer_text(detail)));
	detail->count = 0;
}

void study_cite(const struct study *study, struct evidence evidence)
{
	vector_last(&study->findings->list)->evidence = evidence;
}

void study_suggest(const struct study *study, struct evidence step)
{
	if (!study->findings->next_step.report)
		study->findings->next_step = step;
}

void study_spin(const struct study *study)
{
	static const struct {
		enum known_metric metric;
		const char *subject, *advice;
	} kinds[] = {
		{KNOWN_spin_time, "Spinning",
		 "Those threads wait for others without giving up their CPUs: even out the work, "
		 "or "
		 "hold locks for less time."},
		{KNOWN_overhead_time, "The overhead of threading",
		 "That is locking, waking, scheduling and starting threads: hand out work in "
		 "larger "
		 "pieces."},
	};
	array_each(kind, kinds) {
		double share = share_of_cpu_time(study, study->selection->totals[kind->metric]);
		if (share < WASTEFUL_PERCENT)
			continue;
		AUTO(ranking) struct ranking owners = {0};
		vector_each(bucket, &study->selection->buckets)
			if (bucket->values[kind->metric])
				ranking_add(&owners, stack_owner(study->profile, bucket->stack),
					    bucket->values[kind->metric]);
		findings_add(
			study->findings,
			STUDY_TEXT(study, "%s takes %.0f%% of the CPU time", kind->subject, share),
			STUDY_TEXT(study, "%.0f%% of that is in or under %s. %s",
				   percent_of(owners.best_weight, owners.total),
				   study_function_name(study, owners.best), kind->advice));
		study_cite(study, (struct evidence){"bottom-up",
						    .metric = known_metric_key(kind->metric)});
	}
}
