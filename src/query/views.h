/* The ways to look at a selection. Each fills an empty table, which the caller deinits. */
#pragma once

#include "query/selection.h"

typedef struct error *view_function(const struct selection *selection, struct table *table);

MUST_CHECK view_function view_flat;
MUST_CHECK view_function view_top_down;
MUST_CHECK view_function view_bottom_up;
MUST_CHECK view_function view_caller_callee;
MUST_CHECK view_function view_source;
MUST_CHECK view_function view_assembly;
MUST_CHECK view_function view_concurrency;
MUST_CHECK view_function view_gc_pauses;
MUST_CHECK view_function view_tasks;
MUST_CHECK view_function view_task_instances;
MUST_CHECK view_function view_untraced;
MUST_CHECK view_function view_ranks;
MUST_CHECK view_function view_regions;
MUST_CHECK view_function view_devices;
MUST_CHECK view_function view_operations;
/* The top-down tree of the CPU's pipeline. */
MUST_CHECK view_function view_pipeline;
/* A row for each stretch of time, and a column for each counter. */
MUST_CHECK view_function view_over_time;
/* The heaviest stacks that the query's pins, trail and function describe, each from its leaf up. */
MUST_CHECK view_function view_stacks_from_roots;
MUST_CHECK view_function view_stacks_from_leaves;

/* Applies the query's `sort` and `limit` to a table whose rows stand alone. */
MUST_CHECK struct error *view_sort_and_limit(const struct query *query, struct table *table);
