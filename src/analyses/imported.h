/* What another tool has recorded. It cannot be collected. */
#pragma once

#include "analyses/analysis.h"

extern const struct analysis imported_analysis;
