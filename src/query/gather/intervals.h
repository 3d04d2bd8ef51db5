/* Adds up what lasts: stored intervals, the work of devices, waits and the critical path. */
#pragma once

#include "query/gather/scan.h"

void scan_intervals(struct scan *scan);
