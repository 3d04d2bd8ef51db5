/* The instants that were marked during a run. */
#pragma once

#include "query/profile.h"

struct mark {
	uint64_t time; /* from the start of the run */
	const char *name;
};

typedef VECTOR(struct mark) mark_list;

/* The event's time, thread and subject are the profile's. */
typedef void marker_visitor(void *context, const struct profile *profile,
			    const struct event *event);

void profile_visit_markers(const struct profile *profile, const char *key, marker_visitor *visit,
			   void *context);
void profile_list_marks(const struct profile *profile, mark_list *marks);
