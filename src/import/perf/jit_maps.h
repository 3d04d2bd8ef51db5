/* Names JIT code from the /tmp/perf-PID.map that a recorded process has left behind. */
#pragma once

#include "import/transcript.h"

/* Zeroed but for the transcript, it is ready. */
struct jit_maps {
	struct transcript *transcript;
	struct map by_pid;
};

/* For a process's `listed_code`. It reads nothing until it is asked to locate some. */
struct runtime *jit_map_of(struct jit_maps *maps, uint32_t pid);
void jit_maps_deinit(struct jit_maps *maps);
