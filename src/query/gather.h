/* Fills a selection's buckets from the stored events and the timeline. */
#pragma once

#include "query/selection.h"

/* It applies every filter but those of code. */
MUST_CHECK struct error *gather_events(struct selection *selection);
