#include "analyses/culprit.h"
#include "analyses/hardware/hardware.h"

enum {
	MOST_FINDINGS = 4
};

static const char *lead(const struct profile *profile)
{
	metrics_each_named(metric, &profile->metrics)
		if (metric->flags & SERIES_OF_EVENT)
			return metric->key;
	return NULL;
}

static void find(const struct study *study)
{
	const struct metrics *metrics = &study->profile->metrics;
	size_t before = study->findings->list.count;
	metrics_each_named(metric, metrics) {
		if (!metric->samples || study->findings->list.count - before == MOST_FINDINGS)
			continue;
		struct culprit culprit = culprit_of(study, metric->key, NULL);
		if (!culprit.function)
			continue;
		bool is_rough =
			amount_is_rough(metrics, study->selection->totals, metric - metrics->items);
		findings_add(
			study->findings,
			STUDY_TEXT(study, "%s has %.0f%% of '%s'",
				   study_function_name(study, culprit.function),
				   percent_of(culprit.amount, culprit.total), metric->title),
			STUDY_TEXT(study,
				   "The most is at %s, with the system code that it calls. That "
				   "rests on %s samples%s.",
				   culprit_place(study, &culprit),
				   text_of_count(study->arena,
						 study->selection->totals[metric->samples]),
				   is_rough ? ", which is few: give the event a shorter period"
					    : ""));
		culprit_cite(study, &culprit);
	}
}

const struct analysis events_analysis = {
	.name = "hw-events",
	.suffix = "hw",
	.purpose = "any events of the CPU and the kernel, by function, line and instruction",
	.plan = {.interval = NS_PER_MS, .wishes = WISH_SOME_COUNTERS},
	.metric = METRIC_CPU_TIME,
	.groupings = (const char *const[]){"function", "module,function", "source_line",
					   "thread,function", "process,thread,function",
					   "cpu,function", NULL},
	.find = find,
	.lead = lead,
};
