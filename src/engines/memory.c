#include "engines/memory.h"

#include <sys/uio.h>

#include "model/snapshot.h"

enum {
	LARGEST_HOLE = 64 << 10
};

size_t memory_read(uint32_t tid, uint64_t address, void *out, size_t size)
{
	ssize_t got = process_vm_readv((pid_t)tid, &(struct iovec){out, size}, 1,
				       &(struct iovec){(void *)address, size}, 1, 0);
	return got < 0 ? 0 : got;
}

void memory_fill_holes(uint32_t tid, uint64_t start, uint64_t end)
{
	uint8_t byte;
	for (uint64_t page = start; end - start < LARGEST_HOLE && page < end;
	     page += STACK_PAGE_SIZE)
		if (!memory_read(tid, page, &byte, 1))
			return;
}
