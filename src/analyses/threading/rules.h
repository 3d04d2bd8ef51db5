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

/* Of the whole timeline, where share_of_run() is of the query's range. */
static inline double share_of_elapsed(const struct study *study, uint64_t time)
{
	const struct timeline *timeline = study->profile->timeline;
	return percent_of(time, timeline->end - timeline->start);
}

static inline const char *thread_label(const struct study *study, uint64_t id)
{
	const struct profile_thread *thread = &study->profile->threads.items[id];
	return STUDY_TEXT(study, "%s (tid %u)", thread->name, thread->tid);
}

/* The value of --filter for one sync object. */
static inline const char *filter_for_object(const struct study *study, subject_id subject)
{
	return STUDY_TEXT(study, "sync_object=%s", study->profile->subjects.items[subject].name);
}
