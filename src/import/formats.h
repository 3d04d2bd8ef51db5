/* A reader for each format. All but the last finish the transcript. */
#pragma once

#include "import/transcript.h"

MUST_CHECK struct error *import_perf_data(struct transcript *transcript);
MUST_CHECK struct error *import_pprof(struct transcript *transcript);
MUST_CHECK struct error *import_folded(struct transcript *transcript);
MUST_CHECK struct error *import_xrt(struct transcript *transcript);
MUST_CHECK struct error *import_capture(struct transcript *transcript);

/* Whether it is a trace of XRT's, or its summary of a run, which lists those. */
bool is_of_xrt(const struct input *input);
