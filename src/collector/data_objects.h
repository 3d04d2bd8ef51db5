/* What lies at an address of the target's data: a variable, or else a kind of memory. */
#pragma once

#include "collector/subjects.h"
#include "collector/tasks.h"

/* Zeroed but for the first two, it is ready. */
struct data_objects {
	struct journal *journal;
	struct stacks *stacks;
	struct interner names;
	struct map region_by_name; /* by the id in `names` */
	struct subjects places;
};

/* The place of a global in the data of a code object, or 0. */
frame_id data_find_variable(struct stacks *stacks, const struct live_process *process,
			    uint64_t address);

void data_objects_hear_of_mapping(struct data_objects *objects, struct live_process *process,
				  const struct mapping_news *news);
/* Of the snapshot's access; 0 if that has no address. */
subject_id data_objects_find(struct data_objects *objects, struct live_process *process,
			     const struct snapshot *snapshot);
void data_objects_deinit(struct data_objects *objects);
