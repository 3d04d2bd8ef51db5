/* What the rules for findings share. */
#pragma once

#include "analyses/analysis.h"
#include "base/clock.h"
#include "base/text.h"
#include "query/ranking.h"

/* What takes less of the elapsed time is not worth a finding. */
enum {
	NOTABLE_PERCENT = 5
};

struct study {
	const struct selection *selection;
	const struct profile *profile;
	struct findings *findings;
	struct arena *arena;
};

#define STUDY_TEXT(study, ...) arena_format((study)->arena, __VA_ARGS__)

const char *study_function_name(const struct study *study, uint64_t function);
/* Such as "parse (main.c:12)". */
const char *study_place_name(const struct study *study, struct place place);
/* It copies `detail`, and empties it. */
void study_add_finding(const struct study *study, const char *title, struct buffer *detail);
/* For the last finding. */
void study_cite(const struct study *study, struct evidence evidence);
/* As the next step, unless an earlier finding has suggested one. */
void study_suggest(const struct study *study, struct evidence step);

/* 0 if the result does not have it. */
uint64_t bucket_amount(const struct study *study, const struct bucket *bucket, const char *metric);
uint64_t bucket_value(const struct study *study, const struct bucket *bucket, enum query_key key);
/* Ranks the values of a key that is not of code. */
void rank_values(const struct study *study, const char *metric, enum query_key key,
		 struct ranking *values);
/* That of its innermost frame. */
uint32_t bucket_function(const struct study *study, const struct bucket *bucket,
			 step_list *scratch);

static inline uint64_t bucket_cpu_time(const struct bucket *bucket)
{
	return bucket->values[KNOWN_cpu_time];
}

static inline double share_of_cpu_time(const struct study *study, uint64_t time)
{
	return percent_of(time, study->selection->totals[KNOWN_cpu_time]);
}

/* Spin and overhead, which any analysis can tell. */
void study_spin(const struct study *study);

static inline double share_of_run(const struct study *study, uint64_t time)
{
	return percent_of(time, selection_elapsed_time(study->selection));
}

static inline void study_point_to(const struct study *study, struct evidence evidence)
{
	study_cite(study, evidence);
	study_suggest(study, evidence);
}
