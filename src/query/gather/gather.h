/* Fills a selection's buckets from the indexed events and the timeline. */
#pragma once

#include "query/selection.h"

/* Of the buckets that count in the totals, but are in other rows than the query pins. */
#define CONTEXT_OF_UNPINNED (UINT32_MAX - 1)

MUST_CHECK struct error *gather_events(struct selection *selection);
/* Whether it adds up the instances of tasks, or else of frames. */
bool gather_counts_tasks(const struct query *query);
/* Queries with one recipe gather the same. */
void gather_put_recipe(struct buffer *recipe, const struct query *query);
