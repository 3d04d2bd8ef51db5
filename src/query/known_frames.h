/* What data/known_frames.txt says of a function. */
#pragma once

#include "base/vector.h"
#include "model/records.h"

enum frame_role {
	ROLE_NONE,
	ROLE_NEUTRAL,
	ROLE_OVERHEAD,
	ROLE_SPIN,
};

enum frame_library {
	LIBRARY_NONE,
	LIBRARY_MPI,
	LIBRARY_MPI_SETUP,
	LIBRARY_OPENMP,
	LIBRARY_OPENMP_FORK,
	LIBRARY_DEVICE,
};

struct frame_meaning {
	enum frame_role role;
	enum sync_kind sync_kind, module_sync_kind; /* SYNC_OTHER if none */
	enum thread_role work;			    /* of all that it calls, up to a method */
	enum frame_library library;
};

struct known_frames {
	VECTOR(struct frame_pattern) patterns;
};

void known_frames_init(struct known_frames *known);
void known_frames_deinit(struct known_frames *known);
struct frame_meaning known_frames_meaning(const struct known_frames *known, const char *module,
					  const char *function);
