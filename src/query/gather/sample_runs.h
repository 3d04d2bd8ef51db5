/* The samples that a query lets through, sorted out by their context. */
#pragma once

#include "query/gather/scan.h"

/* A sample of too short a stay in a context. A copy is smaller than a run, and read in order. */
struct stray {
	stack_id stack;
	uint32_t trait;
};

/* Samples that have one context: a thread's in a row, or else strays. */
struct run {
	const struct sample *first;
	struct stray *strays;
	uint32_t count, metric;
};

struct context_runs {
	VECTOR(struct run) runs; /* a metric at a time */
	struct run open;	 /* of strays; not yet among them */
	uint32_t room;		 /* in that one */
	uint64_t samples;
};

struct sample_runs {
	VECTOR(struct context_runs) contexts;
	VECTOR(struct arena) strays; /* by band of contexts, so that they can go a band at a time */
	size_t contexts_released;
};

/* It also has each stack judged, which workers could not do at once. */
void sample_runs_find(struct sample_runs *runs, struct scan *scan);
/* The contexts before that one are not read again. */
void sample_runs_release_before(struct sample_runs *runs, size_t context);
void sample_runs_deinit(struct sample_runs *runs);
