/* The stack of a sample: unwound from its bytes, or from the chain that the kernel followed. */
#pragma once

#include "import/perf/fields.h"
#include "import/perf/kernel.h"

/* Zeroed but for the recording, it is ready. */
struct recorded_stacks {
	struct recording *recording;
	struct recorded_kernel kernel;
	VECTOR(uint64_t) kernel_pcs, user_pcs;
	uint64_t gapped; /* chains through code that keeps no frame pointer */
};

stack_id recorded_stack_of(struct recorded_stacks *stacks, struct live_thread *thread,
			   const struct perf_event_attr *attributes, uint16_t flags,
			   const struct recorded_sample *sample);
void recorded_stacks_deinit(struct recorded_stacks *stacks);
