#include "analyses/study.h"

#include <inttypes.h>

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

const char *study_place_name(const struct study *study, struct place place)
{
	const char *name = study_function_name(study, place.function);
	return place.line ? STUDY_TEXT(study, "%s (%s:%" PRIu32 ")", name,
				       path_base_name(study->profile->files.items[place.file].path),
				       place.line)
			  : name;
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

uint64_t bucket_amount(const struct study *study, const struct bucket *bucket, const char *metric)
{
	const struct metrics *metrics = &study->profile->metrics;
	const struct metric *found = metrics_find(metrics, metric);
	return found ? bucket->values[found - metrics->items] : 0;
}

uint64_t bucket_value(const struct study *study, const struct bucket *bucket, enum query_key key)
{
	return key_value(study->profile, key, 0,
			 &study->selection->contexts.items[bucket->context]);
}

void rank_values(const struct study *study, const char *metric, enum query_key key,
		 struct ranking *values)
{
	vector_each(bucket, &study->selection->buckets)
		ranking_add(values, bucket_value(study, bucket, key),
			    bucket_amount(study, bucket, metric));
}

uint32_t bucket_function(const struct study *study, const struct bucket *bucket, step_list *scratch)
{
	return study->profile->places.items[selection_leaf(study->selection, bucket, scratch)]
		.function;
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
