/* The times for which garbage collectors stopped their programs. */
#pragma once

#include "base/vector.h"
#include "model/ids.h"

struct profile;
struct selection;

/* Its instants are on the profile's clock. */
struct profile_gc_pause {
	uint64_t start, end;
	const char *name;
	thread_id thread; /* one of its process */
	bool is_estimated;
};

/* In order of time. */
typedef VECTOR(struct profile_gc_pause) gc_pause_list;

struct gc_totals {
	uint64_t count, time, longest;
};

void gc_pauses_read(const struct profile *profile, gc_pause_list *pauses);
/* NULL if the process was not paused then. */
const struct profile_gc_pause *gc_pause_at(const struct profile *profile, process_id process,
					   uint64_t instant);
/* Of those that touch the selection's time and are of its processes. */
struct gc_totals gc_totals_of(const struct selection *selection);
