/* The processes and threads that there are, and which of them a user means. */
#pragma once

#include "base/buffer.h"
#include "model/plan.h"
#include "model/records.h"
#include "windows/system.h"

struct listed_process {
	struct process record;
	int64_t created;
	const uint32_t *tids;
	size_t thread_count;
};

/* A zeroed one is empty. */
struct census {
	VECTOR(struct listed_process) processes;
	struct buffer raw;
	struct arena arena;
};

void census_take(struct census *census);
void census_deinit(struct census *census);
/* NULL if there is none. */
const struct listed_process *census_find(const struct census *census, uint32_t pid);
/* By its number, the name of its file, or that of its service. */
MUST_CHECK struct error *census_find_target(const struct census *census, const struct plan *plan,
					    uint32_t *pid);
