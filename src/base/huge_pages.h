/* Where a report fills hundreds of megabytes at once, page faults would take half its time. */
#pragma once

#include <stddef.h>

void huge_pages_prefer(void *block, size_t size);
