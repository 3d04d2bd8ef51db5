/* Lays the stored events of each thread end to end. */
#pragma once

#include "query/timeline.h"

/* The subjects of the segments are still those of their parts. */
MUST_CHECK struct error *thread_lines_read(const struct profile *profile,
					   const struct profile_part *part,
					   struct timeline *timeline);
