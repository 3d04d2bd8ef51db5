/*
 * Estimates a stack that was not seen from one of the thread's latest that were, among waits of
 * the same place and of about the same length. Which waits are seen does not depend on their
 * stacks, so the sums by stack come out right.
 */
#pragma once

#include "base/map.h"
#include "model/ids.h"

struct precedent {
	stack_id stack; /* 0 if there is none */
	subject_id subject;
};

#define ANY_LENGTH UINT64_MAX

struct likeness {
	uint64_t place; /* a fingerprint, or 0 where the engine has none */
	uint64_t length;
	/*
	 * Picks one of several. Looks at a steady pace fall into step with a program's rhythm, and
	 * then the very latest is not a fair draw.
	 */
	uint64_t chance;
};

void precedents_add(struct map *precedents, struct likeness likeness, struct precedent precedent);
struct precedent precedents_find(const struct map *precedents, struct likeness likeness);
/* Of a length within a factor of four. */
struct precedent precedents_find_nearest(const struct map *precedents, struct likeness likeness);
