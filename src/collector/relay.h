/* Stands in for a host that is on another machine, and speaks to that on the standard streams. */
#pragma once

#include "base/error.h"

MUST_CHECK struct error *relay_serve(void);
