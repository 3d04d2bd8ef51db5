/* The settings of an analysis. */
#pragma once

#include "cli/vtune/line.h"

/* Into options of `collect`. */
MUST_CHECK struct error *translate_knobs(struct vtune_line *line, struct translation *translation);
/* What VTune calls one of attune's events, or else `title`. */
const char *vtune_event_name(const char *key, const char *title);
