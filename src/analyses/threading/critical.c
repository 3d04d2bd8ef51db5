/* The function and the outside wait that have most of the critical path, and what they may gain. */
#include "analyses/threading/rules.h"
#include "query/what_if.h"

static void put_gain(const struct study *study, const char *action, struct removal removal,
		     uint64_t critical_time, struct buffer *detail)
{
	uint64_t gain = most_gain(study->profile, removal);
	put_format(detail, "%s could gain at most %.3f s, %.0f%% of the elapsed time%s.", action,
		   ns_to_seconds(gain), share_of_elapsed(study, gain),
		   share_of_elapsed(study, critical_time - gain) >= NOTABLE_PERCENT &&
				   !study->profile->timeline->is_traced
			   ? "; after that, other threads' work decides it"
			   : "");
}

static void explain_function(const struct study *study, const struct ranking *critical)
{
	AUTO(ranking) struct ranking hot = {0};
	vector_each(bucket, &study->selection->buckets)
		if (bucket->values[KNOWN_effective_time])
			ranking_add(&hot, stack_owner(study->profile, bucket->stack),
				    bucket->values[KNOWN_effective_time]);
	AUTO(buffer) struct buffer detail = {0};
	put_gain(study, "Making it faster", (struct removal){critical->best}, critical->best_weight,
		 &detail);
	uint64_t on_path = map_get(&critical->weights, hot.best);
	if (hot.best && hot.best != critical->best && on_path < critical->best_weight / 2)
		put_format(&detail,
			   " %s uses more CPU time, %.3f s, but only %.3f s of it is on the "
			   "critical path.",
			   study_function_name(study, hot.best), ns_to_seconds(hot.best_weight),
			   ns_to_seconds(on_path));
	study_add_finding(study,
			  STUDY_TEXT(study, "%s decides %.0f%% of the elapsed time",
				     study_function_name(study, critical->best),
				     share_of_elapsed(study, critical->best_weight)),
			  &detail);
	study_cite(study, (struct evidence){"critical-path"});
}

static void explain_wait(const struct study *study, const struct ranking *waits)
{
	AUTO(ranking) struct ranking owners = {0};
	vector_each(step, &study->profile->timeline->critical_path)
		if (step->segment->subject == waits->best)
			ranking_add(&owners, stack_owner(study->profile, step->segment->stack),
				    step->end - step->start);
	AUTO(buffer) struct buffer detail = {0};
	put_format(&detail,
		   "That is %.3f s, most of it in %s, which no thread of the program is known to "
		   "have ended. ",
		   ns_to_seconds(waits->best_weight), study_function_name(study, owners.best));
	put_gain(study, "Doing without it", (struct removal){.subject = waits->best},
		 waits->best_weight, &detail);
	study_add_finding(study,
			  STUDY_TEXT(study, "Waiting for %s decides %.0f%% of the elapsed time",
				     study->profile->subjects.items[waits->best].name,
				     share_of_elapsed(study, waits->best_weight)),
			  &detail);
	study_cite(study,
		   (struct evidence){"top-down", .metric = known_metric_key(KNOWN_critical_time),
				     .filter = filter_for_object(study, waits->best)});
}

void find_critical_work(const struct study *study)
{
	const struct profile *profile = study->profile;
	AUTO(ranking) struct ranking functions = {0}, waits = {0};
	vector_each(step, &profile->timeline->critical_path) {
		const struct segment *segment = step->segment;
		uint32_t owner = stack_owner(profile, segment->stack);
		if (segment->activity != ACTIVITY_WAITING && profile->functions.items[owner].module)
			ranking_add(&functions, owner, step->end - step->start);
		else if (segment->activity == ACTIVITY_WAITING && !segment->peer &&
			 profile->subjects.items[segment->subject].sync_kind != SYNC_PROFILER)
			ranking_add(&waits, segment->subject, step->end - step->start);
	}
	bool has_wait = share_of_elapsed(study, waits.best_weight) >= NOTABLE_PERCENT;
	bool wait_leads = waits.best_weight > functions.best_weight;
	if (has_wait && wait_leads)
		explain_wait(study, &waits);
	if (share_of_elapsed(study, functions.best_weight) >= NOTABLE_PERCENT)
		explain_function(study, &functions);
	if (has_wait && !wait_leads)
		explain_wait(study, &waits);
}
