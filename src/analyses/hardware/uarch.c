#include "analyses/hardware/advice.h"
#include "analyses/hardware/hardware.h"
#include "analyses/study.h"

enum {
	MOST_FUNCTIONS = 3,
	LEAST_PERCENT = 5
};

static const struct estimate *estimate_for(const struct study *study, uint32_t function)
{
	const struct profile *profile = study->profile;
	uint64_t *amounts = ARENA_NEW(study->arena, uint64_t, profile->metrics.count);
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &study->selection->buckets)
		if (bucket_function(study, bucket, &path) == function)
			metrics_combine_all(&profile->metrics, amounts, bucket->values);
	struct estimate *estimates =
		ARENA_NEW(study->arena, struct estimate, profile->ratios.count);
	ratios_estimate(&profile->ratios, amounts, study->selection->totals, estimates);
	return estimates;
}

/* What can be said where no loss stands out. */
static const char *explain_no_loss(const struct ratios *ratios, const struct estimate *estimates)
{
	const char *advice = "None of the losses that were measured stands out.";
	vector_each(ratio, ratios) {
		struct estimate share = estimates[ratio - ratios->items];
		if (ratio_is_top_level(ratio) && share.is_rough)
			return "There are too few samples to say what holds it up: profile a "
			       "longer run.";
		if (ratio->node == NODE_retiring && share.value >= 40)
			advice = advice_on(NODE_retiring);
	}
	return advice;
}

static void explain(const struct study *study, uint32_t function, double percent)
{
	const struct ratios *ratios = &study->profile->ratios;
	const struct estimate *estimates = estimate_for(study, function);
	const struct ratio *loss = worst_loss(ratios, estimates), *deepest = loss;
	const char *title = STUDY_TEXT(study, "%s takes %.0f%% of the cycles",
				       study_function_name(study, function), percent);
	AUTO(buffer) struct buffer detail = {0};
	for (const struct ratio *cause = loss; cause;
	     cause = main_cause(ratios, estimates, cause)) {
		put_format(&detail, "%s%s %.0f%%", cause == loss ? "" : " > ", cause->title,
			   estimates[cause - ratios->items].value);
		deepest = cause;
	}
	put_format(&detail, "%s%s", loss ? ". " : "",
		   loss ? advice_on(deepest->node) : explain_no_loss(ratios, estimates));
	study_add_finding(study, title, &detail);
	const char *name = study->profile->functions.items[function].name;
	study_point_to(study, (struct evidence){"source", name});
}

static void find(const struct study *study)
{
	const struct metrics *metrics = &study->profile->metrics;
	const struct metric *cycles = metrics_find(metrics, METRIC_CYCLES);
	AUTO(map) struct map told = {0};
	AUTO_VECTOR step_list path = {0};
	while (cycles && told.count < MOST_FUNCTIONS) {
		AUTO(ranking) struct ranking functions = {0};
		vector_each(bucket, &study->selection->buckets) {
			uint32_t function = bucket_function(study, bucket, &path);
			bool is_open = !map_get(&told, function) &&
				       study->profile->functions.items[function].module;
			ranking_add(&functions, is_open ? function : 0,
				    bucket->values[cycles - metrics->items]);
		}
		double percent = percent_of(functions.best_weight, functions.total);
		if (!functions.best || (told.count && percent < LEAST_PERCENT))
			return;
		explain(study, functions.best, percent);
		map_put(&told, functions.best, true);
	}
}

static const char *lead(const struct profile *profile)
{
	return metrics_find(&profile->metrics, METRIC_CYCLES) ? METRIC_CYCLES : NULL;
}

const struct analysis uarch_analysis = {
	.name = "uarch-exploration",
	.suffix = "ue",
	.purpose = "what holds the CPU's pipeline up in each function: the top-down tree",
	.plan = {.interval = NS_PER_MS, .wishes = WISH_PIPELINE},
	.metric = METRIC_CPU_TIME,
	.groupings = (const char *const[]){"function", "module,function", "source_line",
					   "thread,function", "process,thread,function", NULL},
	.find = find,
	.lead = lead,
};
