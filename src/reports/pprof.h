/* A selection as a gzipped profile of pprof, with all metrics that add up. */
#pragma once

#include <stdio.h>

#include "query/selection.h"

void pprof_write(FILE *out, const struct selection *selection, bool with_threads);
