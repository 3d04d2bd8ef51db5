/* What a result lacks or only estimates, in words. */
#pragma once

#include "query/selection.h"

/* What bears on every number: losses, truncated stacks, an unfinished run. Texts go in `arena`. */
void quality_note_losses(const struct selection *selection, struct arena *arena, text_list *notes);
/* What else a reader of the summary should know about how the run went. */
void quality_note_run(const struct selection *selection, struct arena *arena, text_list *notes);
