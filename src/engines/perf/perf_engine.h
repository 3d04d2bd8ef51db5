/* The engine built on perf_event_open(2). */
#pragma once

#include "engines/engine.h"

extern const struct engine_ops perf_engine_ops;
