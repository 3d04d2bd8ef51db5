/* Where in the user's own code the most of a metric arises. */
#pragma once

#include "analyses/study.h"

struct culprit {
	const struct metric *metric; /* NULL if the result does not have it */
	uint64_t total;
	uint32_t function; /* 0 if there is none; system code counts for its caller */
	uint64_t amount;
	uint32_t file, line; /* its heaviest; 0 if unknown */
};

/* `only` may be NULL. */
struct culprit culprit_of(const struct study *study, const char *metric, const struct pin *only);
const char *culprit_place(const struct study *study, const struct culprit *culprit);
/* Cites its source for the last finding, and suggests that. */
void culprit_cite(const struct study *study, const struct culprit *culprit);
