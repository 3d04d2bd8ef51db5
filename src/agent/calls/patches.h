/* Applies the patches that the collector plans, to modules whose code has not run yet. */
#pragma once

#include "agent/thread.h"

/* Those of the patched module that has `address` among its trampolines; they may be 0. */
const uint64_t *patches_unwinder_at(uintptr_t address);

/* At the start, and whenever the loader has added or removed a module. */
void patches_update(const struct agent_thread *thread);
