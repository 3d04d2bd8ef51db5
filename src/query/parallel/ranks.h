/* How the ranks of an MPI job spent their time. A rank is a process, as its MPI thread saw it. */
#pragma once

#include "query/selection.h"

struct rank_times {
	thread_id thread;
	uint64_t compute, mpi, setup; /* together, its elapsed time */
	uint64_t preempted;	      /* of `compute` */
	uint32_t top_call;	      /* a function; 0 if it made none */
};

struct job_times {
	VECTOR(struct rank_times) ranks;
	struct rank_times mean;			    /* its `top_call` is that of all ranks */
	const struct rank_times *slowest, *fastest; /* by `compute`; NULL if there are no ranks */
	uint32_t top_caller;			    /* of that call */
};

void job_times_init(struct job_times *job, const struct selection *selection);
MUST_CHECK struct error *job_times_tabulate(const struct job_times *job,
					    const struct selection *selection, struct table *table);
/* "rank 3", or "process 4242" where the launcher did not start attune itself. */
const char *rank_label(const struct profile *profile, thread_id thread, struct arena *arena);

/* What the job would gain if all ranks had as much to compute. */
static inline uint64_t job_imbalance(const struct job_times *job)
{
	return job->slowest ? job->slowest->compute - job->mean.compute : 0;
}

static inline uint64_t rank_elapsed_time(const struct rank_times *rank)
{
	return rank->compute + rank->mpi + rank->setup;
}

static inline void job_times_deinit(struct job_times *job)
{
	vector_free(&job->ranks);
}
