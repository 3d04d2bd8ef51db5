/* Adds up what happened at an instant. There may be tens of millions of those. */
#pragma once

#include "query/gather/scan.h"

void scan_samples(struct scan *scan);
