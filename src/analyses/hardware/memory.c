#include <inttypes.h>

#include "analyses/culprit.h"
#include "analyses/hardware/hardware.h"

enum {
	LEAST_CONTENDED_PERCENT = 5, /* of the slow loads */
	/* In a second of CPU time. Each then takes a few percent of it. */
	MANY_FAULTS = 10000,
	MANY_MISSES = 500000,
	MOST_NAMES = 4,
};

static uint64_t total_of(const struct study *study, const char *metric)
{
	return bucket_amount(study, &(struct bucket){.values = study->selection->totals}, metric);
}

static double per_cpu_second(const struct study *study, uint64_t count)
{
	return (double)count /
	       ns_to_seconds(MAX(study->selection->totals[KNOWN_cpu_time], (uint64_t)NS_PER_MS));
}

/* Returns how many addresses in it were loaded. */
static size_t put_contents_of_line(const struct study *study, uint64_t line, struct buffer *names)
{
	AUTO(map) struct map addresses = {0};
	AUTO(interner) struct interner told = {0};
	vector_each(bucket, &study->selection->buckets) {
		if (bucket_value(study, bucket, KEY_cache_line) != line ||
		    !bucket_amount(study, bucket, METRIC_SLOW_LOADS))
			continue;
		const struct subject *data =
			&study->profile->subjects
				 .items[study->selection->contexts.items[bucket->context].subject];
		bool is_new;
		if (interner_add(&told, bytes_of_text(data->name), &is_new) <= MOST_NAMES && is_new)
			put_format(names, "%s%s", names->count ? ", " : "", data->name);
		map_put(&addresses, data->identity, true);
	}
	return addresses.count;
}

static void find_contended_line(const struct study *study)
{
	AUTO(ranking) struct ranking lines = {0};
	rank_values(study, METRIC_CONTENDED_LOADS, KEY_cache_line, &lines);
	double share = percent_of(lines.best_weight, total_of(study, METRIC_SLOW_LOADS));
	if (share < LEAST_CONTENDED_PERCENT)
		return;
	AUTO(buffer) struct buffer names = {0};
	size_t addresses = put_contents_of_line(study, lines.best, &names);
	struct culprit culprit = culprit_of(study, METRIC_CONTENDED_LOADS,
					    &(struct pin){KEY_cache_line, lines.best});
	findings_add(study->findings,
		     STUDY_TEXT(study, "Threads fight over the cache line at 0x%" PRIx64 ", in %s",
				lines.best, buffer_text(&names)),
		     STUDY_TEXT(study,
				"%.0f%% of the slow loads found it changed by another core, the "
				"most at %s. %s",
				share, culprit_place(study, &culprit),
				addresses > 1
					? "They use several addresses in it, so this may be false "
					  "sharing: give each thread's data a line of its own."
					: "They share one variable: update it less often, or keep "
					  "a copy for each thread."));
	struct evidence evidence = {"bottom-up", .metric = METRIC_CONTENDED_LOADS,
				    .group_by = "cache_line,data_address,function"};
	study_cite(study, evidence);
	evidence.report = "hotspots";
	study_suggest(study, evidence);
}

/* Empty if the samples have no addresses. */
static const char *describe_data(const struct study *study, const char *metric)
{
	AUTO(ranking) struct ranking objects = {0};
	rank_values(study, metric, KEY_data_object, &objects);
	return objects.best ? STUDY_TEXT(study, " %.0f%% of them are in %s.",
					 percent_of(objects.best_weight, objects.total),
					 study->profile->subjects.items[objects.best].name)
			    : "";
}

static void find_misses(const struct study *study)
{
	static const struct {
		const char *metric, *what;
		double many;
		const char *advice;
	} kinds[] = {
		{METRIC_SLOW_LOADS, "slow loads", MANY_MISSES,
		 "Walk the data in order, or make it smaller."},
		{METRIC_LLC_MISSES, "loads from main memory", MANY_MISSES,
		 "Walk the data in order, make it smaller, or work in blocks that fit the cache."},
		{METRIC_L1_MISSES, "misses of the first cache", 20 * MANY_MISSES,
		 "Keep together what is used together."},
		{METRIC_TLB_MISSES, "TLB misses", 2 * MANY_MISSES,
		 "Use huge pages, or touch fewer pages."},
		{METRIC_PAGE_FAULTS, "page faults", MANY_FAULTS,
		 "Each is a first touch of a page: reuse memory instead of giving it back, or use "
		 "huge pages."},
	};
	array_each(kind, kinds) {
		struct culprit culprit = culprit_of(study, kind->metric, NULL);
		if (!culprit.function || per_cpu_second(study, culprit.total) < kind->many ||
		    amount_is_rough(&study->profile->metrics, study->selection->totals,
				    culprit.metric - study->profile->metrics.items))
			continue;
		findings_add(
			study->findings,
			STUDY_TEXT(study, "%s causes %.0f%% of the %s",
				   study_function_name(study, culprit.function),
				   percent_of(culprit.amount, culprit.total), kind->what),
			STUDY_TEXT(study,
				   "There are %s in a second of CPU time, the most at %s.%s %s",
				   text_of_size(study->arena, per_cpu_second(study, culprit.total),
						""),
				   culprit_place(study, &culprit),
				   describe_data(study, kind->metric), kind->advice));
		culprit_cite(study, &culprit);
	}
}

static void find(const struct study *study)
{
	find_contended_line(study);
	find_misses(study);
	if (!study->findings->list.count)
		findings_add(study->findings, "Nothing that was measured of memory stands out",
			     "'attune collect hotspots' shows where the time goes.");
}

static const char *lead(const struct profile *profile)
{
	array_each(key, ((const char *const[]){METRIC_SLOW_LOADS, METRIC_LLC_MISSES,
					       METRIC_L1_MISSES, METRIC_PAGE_FAULTS}))
		if (metrics_find(&profile->metrics, *key))
			return *key;
	return NULL;
}

const struct analysis memory_analysis = {
	.name = "memory-access",
	.suffix = "macc",
	.purpose = "cache and TLB misses, page faults, and the data that they touch",
	.plan = {.interval = NS_PER_MS, .wishes = WISH_MEMORY},
	.metric = METRIC_CPU_TIME,
	.groupings =
		(const char *const[]){"function", "data_object,function", "function,data_object",
				      "cache_line,data_address,function", "source_line",
				      "thread,function", NULL},
	.find = find,
	.lead = lead,
};
