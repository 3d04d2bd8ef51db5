/* Looks at a blocked thread through /proc, without waking or tracing it. */
#pragma once

#include "engines/descriptors.h"
#include "engines/procfs.h"
#include "engines/stack_copier.h"

/* Zeroed but for the copier's settings and the recipes, it is ready. */
struct prober {
	struct stack_copier copier;
	struct recipe_book *recipes; /* borrowed */
	struct descriptor_names descriptors;
	struct wait_site site;
	uint64_t refusals;
};

enum probe_outcome {
	PROBE_GONE,
	PROBE_NOT_BLOCKED, /* or it woke meanwhile */
	PROBE_REFUSED,	   /* it is blocked, and that is all that we may know */
	PROBE_SIGHTED,
};

struct probe {
	struct sighting sighting; /* valid until the next probe */
	struct run_counts counts;
};

enum probe_outcome prober_look(struct prober *prober, uint32_t pid, uint32_t tid,
			       struct probe *probe);
/* Reads the words at the site's futex, if it has one. */
void wait_site_read_futex(struct wait_site *site, uint32_t tid);
void prober_deinit(struct prober *prober);
