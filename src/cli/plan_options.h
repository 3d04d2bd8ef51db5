/* The options of `collect` that say what to profile, and how. */
#pragma once

#include "base/buffer.h"
#include "base/options.h"
#include "model/plan.h"
#include "targets/address.h"

extern const struct option_spec target_options[], machine_options[], sampling_options[],
	agent_options[], storage_options[];

/* `plan` holds the analysis's defaults, and borrows `texts`. */
MUST_CHECK struct error *read_plan(const struct arguments *arguments, struct buffer *texts,
				   struct plan *plan);
MUST_CHECK struct error *read_address(const struct arguments *arguments, struct arena *arena,
				      struct target_address *address);
/* In nanoseconds. Leaves `value` as it is if the option was not given. */
MUST_CHECK struct error *option_seconds(const struct arguments *arguments, const char *name,
					uint64_t *value);
