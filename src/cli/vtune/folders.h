/* VTune's names for results: templates, -user-data-dir, and the file inside that stands for one. */
#pragma once

#include "cli/vtune/line.h"

const char *absolute_path(struct arena *arena, const char *path);
/* These give absolute paths. `suffix` is that of the analysis. */
const char *vtune_new_folder(struct vtune_line *line, const char *suffix);
/* `typed` may be NULL. Of several that fit a template, the one with the highest number. */
MUST_CHECK struct error *vtune_find_folder(struct vtune_line *line, const char *typed,
					   const char **folder);
