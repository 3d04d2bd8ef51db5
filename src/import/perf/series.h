/* Gives each event of a recording its metric. */
#pragma once

#include "import/perf/recording.h"

/* For those that have none yet. The first clock is the CPU time. */
void recording_declare_series(struct recording *recording);
