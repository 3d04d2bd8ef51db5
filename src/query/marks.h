/* The instants that were marked during a run. */
#pragma once

#include "query/profile.h"

struct mark {
	uint64_t time; /* from the start of the run */
	const char *name;
};

typedef VECTOR(struct mark) mark_list;

MUST_CHECK struct error *profile_list_marks(const struct profile *profile, mark_list *marks);
