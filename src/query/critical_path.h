/* Walks back from the end through the wake-ups, and gives each instant to the thread it is on. */
#pragma once

#include "query/timeline.h"

void critical_path_find(const struct profile *profile, struct timeline *timeline);
/* Such a wait says nothing of who held up whom: the joined thread may only have been told to stop.
 */
bool is_short_join(const struct profile *profile, const struct segment *wait);
