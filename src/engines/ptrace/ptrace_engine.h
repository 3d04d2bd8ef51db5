/* The engine that needs only the right to trace the target (see ptrace(2)). */
#pragma once

#include "engines/engine.h"

extern const struct engine_ops ptrace_engine_ops;
