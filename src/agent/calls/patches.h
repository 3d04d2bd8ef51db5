/* Applies the patches that the collector plans, to modules whose code has not run yet. */
#pragma once

#include "agent/thread.h"

/* As the last patch file had it. */
OURS uintptr_t patched_register_frames;

/* At the start, and whenever the loader has added or removed a module. */
void patches_update(const struct agent_thread *thread);
