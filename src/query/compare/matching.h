/*
 * Names things so that they are the same in all runs, though the program was built anew, moved or
 * renamed. Ids, addresses, folders and the lines at which functions start play no part.
 */
#pragma once

#include "query/keys.h"

enum side {
	SIDE_BEFORE,
	SIDE_AFTER,
	SIDE_COUNT
};

struct compared_run {
	const struct profile *profile;
	const char *name;
	enum side side;
};

typedef VECTOR(struct compared_run) run_list;

struct matched_module {
	uint32_t successor; /* what it is called after, if that is another name */
	bool is_on[SIDE_COUNT];
	struct bytes build_id;
	bool has_several_builds;
};

struct matching {
	struct interner module_names;
	VECTOR(struct matched_module) modules; /* by the id of the name */
};

void matching_init(struct matching *matching, const run_list *runs);
void matching_deinit(struct matching *matching);

/* The columns of a key, and the texts of one of its values, each ending in a NUL. */
void matching_add_columns(const struct query *query, enum query_key key, struct table *table);
void matching_put_value(struct matching *matching, const struct profile *profile,
			const struct query *query, struct pin value, struct buffer *texts);
