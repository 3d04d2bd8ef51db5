/* Makes one profile of several parts: equal modules, files, functions and subjects get one id. */
#pragma once

#include "query/profile.h"

/* Fills the profile's lists, which have only their blank items, and sets its range of time. */
void profile_merge_parts(struct profile *profile, const struct part *parts, size_t count);
