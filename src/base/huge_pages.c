#include "base/huge_pages.h"

#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* For all of its mapping, or realloc could not move that as one. */
void huge_pages_prefer(void *block, size_t size)
{
	size_t before = (uintptr_t)block % getpagesize();
	madvise((char *)block - before, before + size, MADV_HUGEPAGE);
}
