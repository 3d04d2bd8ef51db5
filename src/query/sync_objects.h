/* Tells apart what threads waited for, and names it as a person would. */
#pragma once

#include "query/timeline.h"

/* Replaces the parts' subjects in the timeline with new ones of the profile. */
void sync_objects_name(struct profile *profile, struct timeline *timeline);
