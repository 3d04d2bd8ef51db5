#include "analyses/task_findings.h"

enum {
	ENOUGH_INSTANCES = 20,
	OUTLIER_FACTOR = 4, /* times the median */
	MOST_OUTLIERS_PERCENT = 20,
};

struct outliers {
	const struct durations *of;
	size_t count;
	uint64_t time;
};

static struct outliers outliers_of(const struct durations *durations)
{
	struct outliers found = {durations};
	uint64_t usual = durations_percentile(durations, 50);
	vector_each(duration, &durations->finished) {
		found.count += *duration > usual * OUTLIER_FACTOR;
		found.time += *duration > usual * OUTLIER_FACTOR ? *duration : 0;
	}
	bool are_few = durations->finished.count >= ENOUGH_INSTANCES &&
		       percent_of(found.count, durations->finished.count) <= MOST_OUTLIERS_PERCENT;
	return are_few && durations->kind != INSTANCE_OF_WAIT ? found : (struct outliers){0};
}

void find_uneven_tasks(const struct study *study, const struct durations_list *list)
{
	struct outliers worst = {0};
	vector_each(durations, list) {
		struct outliers outliers = outliers_of(durations);
		worst = outliers.time > worst.time ? outliers : worst;
	}
	if (!worst.of || share_of_run(study, worst.time) < NOTABLE_PERCENT)
		return;
	const char *kind = instance_kind_name(worst.of->kind),
		   *name = study->profile->subjects.items[worst.of->name].name;
	findings_add(
		study->findings,
		STUDY_TEXT(study, "The %s '%s' is far slower %s of %s times", kind, name,
			   text_of_count(study->arena, worst.count),
			   text_of_count(study->arena, worst.of->finished.count)),
		STUDY_TEXT(
			study,
			"It takes %s as a rule, and then up to %s. Those instances come to %s.",
			text_of_duration(study->arena, (double)durations_percentile(worst.of, 50)),
			text_of_duration(study->arena, (double)durations_percentile(worst.of, 100)),
			text_of_duration(study->arena, (double)worst.time)));
	struct evidence evidence = {study->profile->is_sampled ? "bottom-up" : "task-instances",
				    .filter = STUDY_TEXT(study, "%s=%s", kind, name),
				    .slowest = study->profile->is_sampled
						       ? STUDY_TEXT(study, "%zu", worst.count)
						       : NULL};
	study_point_to(study, evidence);
}
