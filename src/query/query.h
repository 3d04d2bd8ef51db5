/* A question, as a user puts it. A zeroed query asks for everything, by function. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

/* The keys of code come first, and those of an event's subject last. */
#define QUERY_KEYS(X)                   \
	X(function, "Function")         \
	X(module, "Module")             \
	X(source_file, "Source file")   \
	X(source_line, "Line")          \
	X(tier, "Tier")                 \
	X(thread, "Thread")             \
	X(process, "Process")           \
	X(cpu, "CPU")                   \
	X(host, "Host")                 \
	X(rank, "Rank")                 \
	X(device, "Device")             \
	X(queue, "Queue")               \
	X(role, "Role")                 \
	X(state, "State")               \
	X(waker, "Woken by")            \
	X(sync_kind, "Kind")            \
	X(sync_object, "Sync object")   \
	X(file, "File")                 \
	X(data_object, "Data object")   \
	X(data_address, "Data address") \
	X(cache_line, "Cache line")     \
	X(task, "Task")                 \
	X(frame, "Frame")               \
	X(kernel, "Kernel")

enum query_key {
#define X(key, title) KEY_##key,
	QUERY_KEYS(X)
#undef X
	KEY_COUNT
};

static inline bool key_is_of_code(enum query_key key)
{
	return key <= KEY_tier;
}

static inline bool key_is_of_thread(enum query_key key)
{
	return key == KEY_thread || key == KEY_process || key == KEY_host || key == KEY_rank;
}

static inline bool key_needs_waits(enum query_key key)
{
	return key >= KEY_state && key <= KEY_sync_object;
}

static inline bool key_is_of_subject(enum query_key key)
{
	return key >= KEY_sync_object;
}

static inline bool key_is_address(enum query_key key)
{
	return key == KEY_data_address || key == KEY_cache_line;
}

struct filter {
	enum query_key key;
	bool is_negated;
	const char *value;
};

/* One row of an outer table, by the value that its key has in the profile. */
struct pin {
	enum query_key key;
	uint64_t value;
};

enum call_stack_mode {
	CALL_STACK_ALL,
	CALL_STACK_USER_PLUS_ONE,
	CALL_STACK_USER_ONLY,
};

enum managed_mode {
	MANAGED_AUTO, /* the same as mixed */
	MANAGED_NATIVE,
	MANAGED_ONLY,
	MANAGED_MIXED,
};

/* Its texts are borrowed. */
struct query {
	VECTOR(enum query_key) group_by;
	VECTOR(struct filter) filters;
	uint64_t begin, end; /* nanoseconds from the start of the run; an end of 0 is none */
	/* Only so many instances of the task or frame that a filter asks for; 0 for all. */
	size_t slowest_count;
	double slowest_percent;
	const char *focus;
	const char *function; /* for the views of one function; NULL for the hottest */
	const char *sort;     /* the key of a column */
	/* The metric that orders and prunes is this, or that of `sort`, or one that suits the keys.
	 */
	const char *metric;
	const char *preferred_metric; /* or else this, if the result has it; or else the first */
	size_t limit, depth;	      /* 0 for no limit */
	double min_percent;
	enum call_stack_mode call_stack_mode;
	enum managed_mode managed_mode;
	bool hides_inlined;
	bool folds_recursion;
	bool separates_threads; /* in its buckets, also where no key asks for that */
	bool ignores_stacks;	/* so a bucket's stands for all whose time is of the same kind */
	bool counts_threads;
	bool omits_unpinned; /* also from the totals, where a key of the context is pinned */

	bool may_skip_counting; /* the rows that are too thin to be shown */
	bool accepts_plan;	/* of a table's rows, in place of its cells */

	/* What follows is for a view that is unfolded piece by piece. It narrows the rows, and
	 * leaves what their percentages are of. */
	bool identifies_rows;
	uint32_t function_id; /* which of the functions named `function` */
	VECTOR(struct pin) pins;
	VECTOR(uint32_t) trail; /* the functions that lead to a node of a tree */
	const char *search;
};

void query_deinit(struct query *query);

const char *key_name(enum query_key key);
const char *key_title(enum query_key key);
/* Compares, taking a hyphen that was typed as an underscore. */
bool key_is_typed_as(const char *key, const char *typed);

/* Each takes the value of the option of that name. */
MUST_CHECK struct error *query_add_group_by(struct query *query, const char *keys);
MUST_CHECK struct error *query_add_filter(struct query *query, const char *filter);
MUST_CHECK struct error *query_set_time_filter(struct query *query, const char *range);
MUST_CHECK struct error *query_set_slowest(struct query *query, const char *amount);
/* KEY=NUMBER, and NUMBER,NUMBER,... */
MUST_CHECK struct error *query_add_pin(struct query *query, const char *pin);
MUST_CHECK struct error *query_set_trail(struct query *query, const char *functions);

bool query_groups_by(const struct query *query, enum query_key key);
/* To group by, or to filter by. */
bool query_uses(const struct query *query, enum query_key key);
/* By a filter that is not negated. */
bool query_asks_for(const struct query *query, enum query_key key);
bool query_is_filtered(const struct query *query);
/* Whether no stack bears on which events go to which group. */
bool query_is_of_contexts(const struct query *query);

static inline bool query_has_slowest(const struct query *query)
{
	return query->slowest_count || query->slowest_percent > 0;
}

static inline bool query_is_about_tasks(const struct query *query)
{
	return query_uses(query, KEY_task) || query_uses(query, KEY_frame);
}
