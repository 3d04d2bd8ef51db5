/* Where each stack stands with MPI and OpenMP. Stacks alone tell that, so nothing is wrapped. */
#pragma once

#include "query/selection.h"
#include "query/timeline.h"

enum mpi_phase {
	MPI_PHASE_NONE,
	MPI_PHASE_CALL,
	MPI_PHASE_SETUP, /* starting or ending the library */
};

enum openmp_depth {
	OPENMP_OUTSIDE,
	OPENMP_AROUND_BODY, /* in the runtime: starting or ending a region, or between two */
	OPENMP_BODY,	    /* in the program's code, which the runtime has called */
	OPENMP_UNDER_BODY,  /* in the runtime again */
};

struct position {
	uint32_t mpi_call; /* the outermost function of MPI's */
	frame_id entry;	   /* from which the OpenMP runtime was first called */
	uint32_t body;	   /* the first function that the runtime has called */
	uint8_t mpi, openmp;
	bool has_forked; /* so `entry` starts a region, unless it starts the thread */
};

/* By stack; the caller frees it. */
struct position *positions_of_stacks(const struct profile *profile);
/* Whether the result has waits, and code of that library. */
bool profile_uses_mpi(const struct profile *profile);
bool profile_uses_openmp(const struct profile *profile);

/* How much of it is in the selection's range of time. */
static inline uint64_t selected_length(const struct selection *selection,
				       const struct segment *segment)
{
	return segment->activity == ACTIVITY_NONE
		       ? 0
		       : selection_overlap(selection, segment->start, segment_end(segment));
}
