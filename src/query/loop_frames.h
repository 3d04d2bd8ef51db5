/* Makes each loop a function that is inlined where it stands, so that every view shows loops. */
#pragma once

#include "query/profile.h"

/* Before the profile's first query. */
MUST_CHECK struct error *profile_show_loops(struct profile *profile, enum loop_mode mode);
