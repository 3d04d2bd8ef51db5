#include "base/huge_pages.h"

#include <malloc.h>
#include <sys/mman.h>

#include "base/memory.h"

/* For all of its mapping, or realloc could not move that as one. */
static void advise(void *block)
{
	size_t before = (uintptr_t)block % getpagesize();
	madvise((char *)block - before, before + malloc_usable_size(block), MADV_HUGEPAGE);
}

void huge_pages_prefer(void)
{
	memory_on_large_block = advise;
}
