/* The findings of the threading analysis. All but `find_contention` look at the whole run. */
#pragma once

#include "analyses/study.h"
#include "query/stack_traits.h"
#include "query/timeline.h"

/* Returns whether the program is stuck. */
bool find_deadlocks_and_hangs(const struct study *study);
void find_contention(const struct study *study);
void find_critical_work(const struct study *study);
void find_imbalance_and_serial_phases(const struct study *study);
void find_oversubscription(const struct study *study);

static inline uint64_t elapsed_time_of(const struct study *study)
{
	const struct timeline *timeline = study->profile->timeline;
	return timeline->end - timeline->start;
}

static inline double share_of_elapsed(const struct study *study, uint64_t time)
{
	return percent_of(time, elapsed_time_of(study));
}

static inline const char *thread_label(const struct study *study, uint64_t id)
{
	const struct profile_thread *thread = &study->profile->threads.items[id];
	return STUDY_TEXT(study, "%s (tid %u)", thread->name, thread->tid);
}

static inline const char *owner_name(const struct study *study, stack_id stack)
{
	return study_function_name(study, stack_owner(study->profile, stack));
}

/* The options that show a metric for one sync object. */
static inline const char *filter_for_object(const struct study *study, subject_id subject)
{
	return STUDY_TEXT(study, "sync_object=%s", study->profile->subjects.items[subject].name);
}
