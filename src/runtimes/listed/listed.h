/* Any other JIT, by the perf map or the jitdump that it writes. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime_ops perf_map_ops, jitdump_ops;
/* For a jitdump that the collector writes itself. */
extern const struct runtime_ops jit_api_ops;
