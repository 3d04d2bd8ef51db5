/* Numbers, from 1, the distinct values that the query's `group_by` keys take. */
#pragma once

#include "query/selection.h"

struct recent_group {
	uint32_t context, group;
};

struct groups {
	const struct selection *selection;
	struct query query; /* the selection's, with the keys that are in force */
	struct interner values;
	struct map group_by_pair;
	struct recent_group *recent; /* by place */
	bool has_context_key;
};

/* Groups by function if the query has no key, or if `needs_code` and it has none of code. */
void groups_init(struct groups *groups, const struct selection *selection, bool needs_code);
void groups_deinit(struct groups *groups);

uint32_t groups_look_up(struct groups *groups, const struct bucket *bucket, uint32_t place);

static inline uint32_t groups_find(struct groups *groups, const struct bucket *bucket,
				   uint32_t place)
{
	struct recent_group *recent = &groups->recent[place];
	if (!recent->group || (groups->has_context_key && recent->context != bucket->context))
		*recent = (struct recent_group){bucket->context,
						groups_look_up(groups, bucket, place)};
	return recent->group;
}

/* The mark of a truncated stack is a function, but it is in no module, file or line. */
bool groups_show_place(const struct groups *groups, uint32_t place);

/* Where the query identifies rows, `id` is the value of the last key. */
void groups_add_columns(const struct groups *groups, struct table *table);
void groups_add_cells(const struct groups *groups, uint32_t group, struct table *table);
/* By its first cell, whatever the case. */
bool groups_match_search(const struct groups *groups, uint32_t group);
