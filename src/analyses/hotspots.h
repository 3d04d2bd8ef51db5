/* Where the CPU time goes. */
#pragma once

#include "analyses/analysis.h"

extern const struct analysis hotspots_analysis;
