#pragma once

#include "analyses/analysis.h"

extern const struct analysis hpc_analysis;
