/* Gives an id to each thing that threads wait for. The host names those that have no path. */
#pragma once

#include "collector/journal.h"
#include "collector/tasks.h"

/* Zeroed but for what it borrows, it is empty. */
struct sync_objects {
	struct journal *journal;
	struct stacks *stacks;
	struct interner keys;
	VECTOR(subject_id) ids;	    /* by key */
	struct map latest_by_place; /* for a site that has no more than a switch tells */
	size_t descriptors;
};

/* `is_sighted` says that the site has its futex's words and its descriptor's name. */
subject_id sync_objects_find(struct sync_objects *objects, struct live_process *process,
			     const struct wait_site *site, bool is_sighted);
subject_id sync_objects_find_managed(struct sync_objects *objects, struct live_process *process,
				     const struct managed_wait *wait);
subject_id sync_objects_unknown(struct sync_objects *objects);
void sync_objects_deinit(struct sync_objects *objects);
