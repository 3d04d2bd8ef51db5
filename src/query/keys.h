/* What each key means: its value for a place or a context, its cells, and its filters. */
#pragma once

#include "query/profile.h"
#include "query/query.h"
#include "query/table.h"

enum {
	CACHE_LINE_SIZE = 64
};

enum event_state {
	EVENT_STATE_RUNNING,
	EVENT_STATE_PREEMPTED,
	EVENT_STATE_WAITING,
	EVENT_STATE_IDLE,
	EVENT_STATE_ON_DEVICE,
};

/* All of an event that is not its time, value or stack. */
struct context {
	uint32_t part; /* an index */
	thread_id thread;
	uint32_t cpu;
	subject_id subject;
	uint32_t state; /* enum event_state */
	thread_id waker;
	uint32_t role;	      /* enum thread_role, but never one that depends on the time */
	uint32_t task, frame; /* nests */
	uint32_t queue;	      /* of a device */
};

struct segment;
struct context context_of_segment(const struct profile *profile, thread_id thread,
				  const struct segment *segment);

/* Equal values are one group. The key says which of `place` and `context` is looked at. */
uint64_t key_value(const struct profile *profile, enum query_key key, uint32_t place,
		   const struct context *context);

enum column_type key_column_type(enum query_key key);
/* A key may bring columns that tell more, such as the module of a function. */
void key_add_columns(const struct query *query, enum query_key key, struct table *table);
void key_add_cells(const struct profile *profile, const struct query *query, enum query_key key,
		   uint64_t value, struct table *table);

/* A value must equal one of the `=` filters of its key, if there are any, and none of the `!=`. */
bool filters_admit_place(const struct profile *profile, const struct query *query, uint32_t place);
bool filters_admit_context(const struct profile *profile, const struct query *query,
			   const struct context *context);

/* Only by the filters of thread, process, host and rank. */
bool filters_admit_thread(const struct profile *profile, const struct query *query,
			  thread_id thread);
/* Only by the filters of process, host and rank. */
bool filters_admit_process(const struct profile *profile, const struct query *query,
			   thread_id thread);
/* By those, and the filters of device and queue. */
bool filters_admit_queue(const struct profile *profile, const struct query *query, thread_id thread,
			 uint32_t queue);
bool pins_admit_place(const struct profile *profile, const struct query *query, uint32_t place);
bool pins_admit_context(const struct profile *profile, const struct query *query,
			const struct context *context);

/* Whether the result has more than one value for it. */
bool key_is_telling(const struct profile *profile, enum query_key key);
const char *event_state_name(enum event_state state);
const char *role_name(enum thread_role role);
/* Fails if the query uses a key that the result has no values for. */
MUST_CHECK struct error *keys_check(const struct profile *profile, const struct query *query);
