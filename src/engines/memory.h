/* Reads the memory of another process. */
#pragma once

#include "base/macros.h"

/* Returns how many bytes it got. */
size_t memory_read(uint32_t tid, uint64_t address, void *out, size_t size);
/*
 * perf's copy of a stack ends at the first page that was never touched, as in a large buffer. To
 * read such pages maps the kernel's page of zeros there, so that later copies get past them.
 */
void memory_fill_holes(uint32_t tid, uint64_t start, uint64_t end);
