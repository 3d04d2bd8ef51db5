/* The engine that copies stacks with a BPF program. Its timers and its news are perf events. */
#pragma once

#include "engines/engine.h"

extern const struct engine_ops bpf_engine_ops;
