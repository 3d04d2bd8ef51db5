/*
 * Where threads or CPUs are told apart, there are millions of buckets. The samples are then added
 * up a context at a time, so that no bucket has to be found again, and on all CPUs.
 */
#pragma once

#include "query/gather/scan.h"

bool scan_is_by_context(const struct scan *scan);
/* In place of scan_samples(). */
void scan_samples_by_context(struct scan *scan);
