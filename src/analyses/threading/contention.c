/* The locks that cost threads the most time, and the code that held them. */
#include "analyses/threading/rules.h"

enum {
	MOST_LOCKS = 3
};

/* The thread that caused most of the waiting; 0 if none is known. */
static thread_id main_holder(const struct selection *selection, subject_id subject)
{
	struct query query = *selection->query;
	query.separates_threads = query.ignores_stacks = true;
	AUTO(selection) struct selection by_thread = {0};
	/* It cannot fail where the same filters have not. */
	error_free(selection_init(&by_thread, selection->profile, &query));
	AUTO(ranking) struct ranking threads = {0};
	vector_each(bucket, &by_thread.buckets) {
		const struct context *context = &by_thread.contexts.items[bucket->context];
		if (context->subject == subject)
			ranking_add(&threads, context->thread,
				    bucket->values[KNOWN_caused_wait_time]);
	}
	return threads.best;
}

static void explain_lock(const struct study *study, subject_id subject, uint64_t time)
{
	const struct selection *selection = study->selection;
	AUTO(ranking) struct ranking waiters = {0}, holders = {0};
	uint64_t count = 0, longest = 0;
	vector_each(bucket, &selection->buckets) {
		const struct context *context = &selection->contexts.items[bucket->context];
		if (context->subject != subject)
			continue;
		uint32_t owner = stack_owner(study->profile, bucket->stack);
		ranking_add(&waiters, owner, bucket->values[KNOWN_wait_time]);
		ranking_add(&holders, owner, bucket->values[KNOWN_caused_wait_time]);
		count += bucket->values[KNOWN_wait_count];
		longest = MAX(longest, bucket->values[KNOWN_longest_wait]);
	}
	const struct profile_function *waiter = &study->profile->functions.items[waiters.best];
	/* Nobody can split a lock inside the runtime. */
	if (study->profile->modules.items[waiter->module].is_runtime)
		return;
	AUTO(buffer) struct buffer detail = {0};
	put_format(&detail,
		   "Threads waited for it %s time%s, at most %.3f ms at once, and %.0f%% of that "
		   "time in %s.",
		   text_of_count(study->arena, count), count == 1 ? "" : "s",
		   (double)longest / NS_PER_MS, percent_of(waiters.best_weight, time),
		   study_function_name(study, waiters.best));
	if (holders.best)
		put_format(&detail, " %s held it for %.0f%% of the waiting",
			   study_function_name(study, holders.best),
			   percent_of(holders.best_weight, holders.total));
	thread_id holder = main_holder(selection, subject);
	if (holder)
		put_format(&detail,
			   holders.best ? ", most of all in thread %s."
					: " Thread %s held it most.",
			   thread_label(study, holder));
	const struct subject *lock = &study->profile->subjects.items[subject];
	put_text(&detail, text_equal(lock->name, TYPE_OF_GIL)
				  ? " Only one thread runs Python at a time: use processes, native "
				    "code that releases the GIL, or a Python without it."
				  : " Hold it for less time, or split it.");
	study_add_finding(study,
			  STUDY_TEXT(study,
				     "The lock %s is contended: threads lost %.3f s waiting for it",
				     lock->name, ns_to_seconds(time)),
			  &detail);
	enum known_metric metric = holders.best ? KNOWN_caused_wait_time : KNOWN_wait_time;
	struct evidence waits = {"bottom-up", .metric = known_metric_key(metric),
				 .filter = filter_for_object(study, subject)};
	study_point_to(study, waits);
}

void find_contention(const struct study *study)
{
	const struct selection *selection = study->selection;
	uint64_t *times = ARENA_NEW(study->arena, uint64_t, study->profile->subjects.count);
	vector_each(bucket, &selection->buckets) {
		subject_id subject = selection->contexts.items[bucket->context].subject;
		if (sync_kind_is_lock(study->profile->subjects.items[subject].sync_kind))
			times[subject] += bucket->values[KNOWN_wait_time];
	}
	for (int told = 0; told < MOST_LOCKS; told++) {
		subject_id worst = 0;
		for (subject_id id = 1; id < study->profile->subjects.count; id++)
			worst = times[id] > times[worst] ? id : worst;
		if (share_of_elapsed(study, times[worst]) < NOTABLE_PERCENT)
			return;
		explain_lock(study, worst, times[worst]);
		times[worst] = 0;
	}
}
