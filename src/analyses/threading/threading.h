/* Which waits and which code decide the elapsed time. */
#pragma once

#include "analyses/analysis.h"

extern const struct analysis threading_analysis;
