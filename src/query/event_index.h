/* All events but those of waits, decoded once and in order of time, with the profile's ids. */
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "model/records.h"

struct profile;

/* What many samples have in common, so that ten million of them fit in little memory. */
struct sample_trait {
	uint64_t value;
	uint32_t part; /* an index */
	subject_id subject;
	uint32_t cpu;
	uint32_t role; /* enum thread_role */
};

struct sample {
	uint64_t time;
	stack_id stack;
	uint32_t trait; /* an index */
};

typedef struct {
	struct sample *items;
	size_t count;
} sample_list;

/* The events of one series that are no samples. */
struct track {
	const struct series *series;
	uint32_t part;	 /* an index */
	uint32_t metric; /* an index + 1; 0 if they cannot be added up */
	VECTOR(struct event) events;
};

struct event_index {
	struct sample *all_samples;
	VECTOR(sample_list) samples; /* for each metric, one a thread */
	VECTOR(struct sample_trait) traits;
	VECTOR(struct track) tracks;
};

MUST_CHECK struct error *event_index_read(struct profile *profile);
/* Once role_at() works. */
void event_index_assign_roles(struct profile *profile);
void event_index_deinit(struct event_index *index);

struct sample_range {
	const struct sample *first, *end;
};

/* For a loop over many. They are read once, and should not push its sums out of the cache. */
static inline void sample_read_ahead(const struct sample *sample)
{
	__builtin_prefetch(sample + 64, 0, 0);
}

/* Those from `begin` on and before `end`. */
struct sample_range samples_between(const struct profile *profile, uint32_t metric,
				    thread_id thread, uint64_t begin, uint64_t end);
