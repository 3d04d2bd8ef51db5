/* Numbers, from 1, the distinct values that the query's `group_by` keys take. */
#pragma once

#include "query/selection.h"

struct recent_group {
	uint32_t context_class, group;
};

/* The first that was met. */
struct group_member {
	uint32_t place, context;
};

/* Numbers, from 1, the places or the contexts that the keys do not tell apart. */
struct classes {
	struct interner values;
	uint32_t *by_index; /* 0 until it is asked for */
};

struct groups {
	const struct selection *selection;
	struct query query;		     /* the selection's, with the keys that are in force */
	VECTOR(struct group_member) members; /* by group, less 1 */
	struct classes of_places, of_contexts;
	VECTOR(struct recent_group) recent; /* by the class of the place */
	/* By the class of the context and then that of the place, so that each stays in cache. */
	VECTOR(struct map) by_classes;
	size_t forgotten_classes;  /* of contexts */
	bool has_contexts_in_turn; /* a class of them never comes again, so `recent` suffices */
	bool has_context_key;
};

/* Groups by function if the query has no key, or if `needs_code` and it has none of code. */
void groups_init(struct groups *groups, const struct selection *selection, bool needs_code);
void groups_deinit(struct groups *groups);

/* Forgets the groups so far. Their classes of contexts must not come again. */
void groups_number_anew(struct groups *groups);

uint32_t groups_classify_context(struct groups *groups, uint32_t context);
uint32_t groups_look_up(struct groups *groups, const struct bucket *bucket, uint32_t place);

static inline uint32_t groups_class_of_context(struct groups *groups, uint32_t context)
{
	return groups->of_contexts.by_index[context] ?: groups_classify_context(groups, context);
}

static inline uint32_t groups_find(struct groups *groups, const struct bucket *bucket,
				   uint32_t place)
{
	uint32_t of_place = groups->of_places.by_index[place];
	uint32_t of_context = groups->of_contexts.by_index[bucket->context];
	return of_place && of_context &&
			       groups->recent.items[of_place - 1].context_class == of_context
		       ? groups->recent.items[of_place - 1].group
		       : groups_look_up(groups, bucket, place);
}

uint64_t groups_value(const struct groups *groups, uint32_t group, enum query_key key);

/* The mark of a truncated stack is a function, but it is in no module, file or line. */
bool groups_show_place(const struct groups *groups, uint32_t place);

/* Where the query identifies rows, `id` is the value of the last key. */
void groups_add_columns(const struct groups *groups, struct table *table);
void groups_add_cells(const struct groups *groups, uint32_t group, struct table *table);
/* By its first cell, whatever the case. */
bool groups_match_search(const struct groups *groups, uint32_t group);
