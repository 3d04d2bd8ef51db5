/* Hands out the kernel's records of a recording in order of time, unpacked if they are packed. */
#pragma once

#include "import/perf/fields.h"

struct record_visitor {
	void *context;
	struct error *(*visit)(void *context, struct perf_record record,
			       struct recorded_origin origin);
};

/* Where it has to stop before the end, it leaves a note. */
MUST_CHECK struct error *recording_visit(struct recording *recording,
					 struct record_visitor visitor);
