/* Names the kernel's code from the kernel that runs here, if that is the one that was recorded. */
#pragma once

#include "import/perf/recording.h"

struct recorded_kernel {
	const char *anchor; /* a symbol, or NULL until the recording has told of one */
	uint64_t anchor_address, start, end;
	struct bytes build_id;
	bool is_settled;
	uint64_t shift; /* since then, by a new boot */
};

#define KERNEL_MAPPING "[kernel.kallsyms]"

bool kernel_is_running_here(const struct recorded_kernel *kernel,
			    const struct recording *recording);
/* Before its first frame: gives the unwinder an object for it. */
void kernel_settle(struct recorded_kernel *kernel, struct recording *recording);

/* Where that code is now, or 0. */
static inline uint64_t kernel_address(const struct recorded_kernel *kernel, uint64_t address)
{
	if (!kernel->shift)
		return address;
	/* Each module has moved by a distance of its own. */
	return address >= kernel->start && address < kernel->end ? address + kernel->shift : 0;
}
