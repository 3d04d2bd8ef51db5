/* Walks back from the end through the wake-ups, and gives each instant to the thread it is on. */
#pragma once

#include "query/timeline.h"

void critical_path_find(const struct profile *profile, struct timeline *timeline);
