#include "analyses/culprit.h"
#include "analyses/exact/exact.h"

enum {
	MANY_ALLOCATIONS = 100000,
	NOTABLE_BYTES = 256 << 10,
};

static const char *size_text(const struct study *study, uint64_t bytes)
{
	return text_of_size(study->arena, (double)bytes, "B");
}

static void find_peak(const struct study *study)
{
	struct culprit culprit = culprit_of(study, METRIC_PEAK_BYTES, NULL);
	if (!culprit.function)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study, "%s holds %.0f%% of the memory at the peak",
				study_function_name(study, culprit.function),
				percent_of(culprit.amount, culprit.total)),
		     STUDY_TEXT(study, "That is %s of %s, the most from %s.",
				size_text(study, culprit.amount), size_text(study, culprit.total),
				culprit_place(study, &culprit)));
	struct evidence evidence = {"bottom-up", .metric = METRIC_PEAK_BYTES};
	study_point_to(study, evidence);
}

static void find_retained(const struct study *study)
{
	struct culprit culprit = culprit_of(study, METRIC_RETAINED_BYTES, NULL);
	if (!culprit.function || culprit.amount < NOTABLE_BYTES)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study, "%s is never freed", size_text(study, culprit.total)),
		     STUDY_TEXT(study,
				"%s of it comes from %s. It is a leak if it grows with the work; "
				"'attune report timeline' shows when it was allocated.",
				size_text(study, culprit.amount), culprit_place(study, &culprit)));
	culprit_cite(study, &culprit);
}

static void find_churn(const struct study *study)
{
	struct culprit culprit = culprit_of(study, METRIC_ALLOCATIONS, NULL);
	if (!culprit.function || culprit.amount < MANY_ALLOCATIONS)
		return;
	findings_add(study->findings,
		     STUDY_TEXT(study, "%s allocates %s times",
				study_function_name(study, culprit.function),
				text_of_count(study->arena, culprit.amount)),
		     STUDY_TEXT(study,
				"That is %.0f%% of all allocations, the most from %s. Reuse its "
				"blocks, or reserve room for many at once.",
				percent_of(culprit.amount, culprit.total),
				culprit_place(study, &culprit)));
	culprit_cite(study, &culprit);
}

static void find(const struct study *study)
{
	find_peak(study);
	find_retained(study);
	find_churn(study);
}

const struct analysis consumption_analysis = {
	.name = "memory-consumption",
	.suffix = "mc",
	.purpose = "bytes allocated, freed and still held, and who held the peak, by stack",
	.plan = {.interval = NS_PER_MS, .agent_job = JOB_OF_HEAP},
	.metric = METRIC_ALLOCATED_BYTES,
	.groupings = (const char *const[]){"function", "source_line", "module,function",
					   "thread,function", "process,function", NULL},
	.find = find,
	.blames_callers = true,
};
