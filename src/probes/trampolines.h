/* Writes the trampolines of a module, and the patches that lead there. */
#pragma once

#include "probes/module.h"

struct trampolines {
	/* The caller sets these. Ids count from the first of the module's functions. */
	uint64_t bias, area;
	uint32_t first_id;

	struct buffer code; /* its size does not depend on the three above */
	VECTOR(struct patch) patches;
	bool is_out_of_reach;
};

void trampolines_write(struct trampolines *out, const struct probed_module *module);
void trampolines_deinit(struct trampolines *out);
