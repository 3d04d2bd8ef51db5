#include "analyses/exact/exact.h"
#include "analyses/study.h"

enum {
	MANY_CALLS = 100000
};

static void find(const struct study *study)
{
	AUTO(ranking) struct ranking times = {0}, calls = {0};
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &study->selection->buckets) {
		uint32_t function = bucket_function(study, bucket, &path);
		ranking_add(&times, function, bucket_amount(study, bucket, METRIC_WALL_TIME));
		ranking_add(&calls, function, bucket_amount(study, bucket, METRIC_CALLS));
	}
	uint64_t count = map_get(&calls.weights, times.best);
	if (times.best) {
		findings_add(study->findings,
			     STUDY_TEXT(study, "%s takes %.0f%% of the traced time",
					study_function_name(study, times.best),
					percent_of(times.best_weight, times.total)),
			     STUDY_TEXT(study,
					"That is %s in %s call%s, with its waits and with what it "
					"calls that has no probe.",
					text_of_duration(study->arena, (double)times.best_weight),
					text_of_count(study->arena, count), count == 1 ? "" : "s"));
		struct evidence evidence = {"caller-callee",
					    study->profile->functions.items[times.best].name};
		study_point_to(study, evidence);
	}
	if (calls.best_weight < MANY_CALLS)
		return;
	double each = (double)map_get(&times.weights, calls.best) / (double)calls.best_weight;
	findings_add(study->findings,
		     STUDY_TEXT(study, "%s is called %s times",
				study_function_name(study, calls.best),
				text_of_count(study->arena, calls.best_weight)),
		     STUDY_TEXT(study, "That is %.0f%% of all calls. %s",
				percent_of(calls.best_weight, calls.total),
				each < (double)profile_sum(study->profile, FACT_probe_cost)
					? "Each takes less than its probes do, so its time is "
					  "rough: hotspots measures that better, and "
					  "--skip-function leaves it out."
					: "See whether its callers need to ask so often."));
	study_cite(study, (struct evidence){"caller-callee",
					    study->profile->functions.items[calls.best].name,
					    METRIC_CALLS});
}

const struct analysis call_graph_analysis = {
	.name = "call-graph",
	.suffix = "cg",
	.purpose = "exact counts and times of calls, in a program that was not rebuilt (x86-64)",
	.plan = {.interval = NS_PER_MS, .agent_job = JOB_OF_CALLS},
	.metric = METRIC_WALL_TIME,
	.groupings = (const char *const[]){"function", "module,function", "thread,function",
					   "process,function", NULL},
	.find = find,
};
