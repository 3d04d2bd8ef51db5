/* The performance counters that the JVM keeps for jstat, unless -XX:-UsePerfData. */
#pragma once

#include "runtimes/jvm/vm.h"

/* Zeroed but for its vm, it is empty. */
struct counters {
	struct vm *vm;
	struct interner names;
	VECTOR(uint64_t) addresses;
	uint64_t next_entry;
};

/* Learns of those that have been added since the last call. */
void counters_refresh(struct counters *counters);
/* Where its value or text is; 0 if it does not exist yet. */
uint64_t counter_address(const struct counters *counters, const char *name);
void counters_deinit(struct counters *counters);

static inline uint64_t counter_value(const struct counters *counters, const char *name)
{
	return remote_word(counters->vm->memory, counter_address(counters, name));
}
