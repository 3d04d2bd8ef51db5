/* How long the instances of each task, frame and named wait took. */
#pragma once

#include "query/selection.h"

struct durations {
	enum instance_kind kind;
	subject_id name;
	VECTOR(uint64_t) finished; /* from the shortest on */
	uint64_t total;		   /* with the time of those that did not end */
	size_t unfinished;
};

/* A zeroed list is empty. */
struct durations_list {
	struct durations *items;
	size_t count, capacity;
};

MUST_CHECK struct error *check_for_tasks(const struct selection *selection);
void durations_list_init(struct durations_list *list, const struct selection *selection);
void durations_list_deinit(struct durations_list *list);
MUST_CHECK struct error *durations_list_tabulate(const struct durations_list *list,
						 const struct selection *selection,
						 struct table *table);
/* By the nearest rank; 0 if none has finished. */
uint64_t durations_percentile(const struct durations *durations, unsigned percent);
