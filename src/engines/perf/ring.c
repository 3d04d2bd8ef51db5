#include "engines/perf/ring.h"

#include <errno.h>
#include <sys/mman.h>

int perf_ring_map(struct perf_ring *ring, int fd, size_t size)
{
	*ring = (struct perf_ring){.fd = fd};
	size_t page = getpagesize();
	uint8_t *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return errno;
	ring->control = (struct perf_event_mmap_page *)memory;
	ring->data = bytes_of(memory + page, size);
	return 0;
}

void perf_ring_deinit(struct perf_ring *ring)
{
	if (ring->control)
		munmap(ring->control, getpagesize() + ring->data.size);
	close_descriptor(&ring->fd);
	buffer_deinit(&ring->unwrapped);
}

void perf_ring_refresh(struct perf_ring *ring)
{
	ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

struct bytes perf_ring_peek(struct perf_ring *ring)
{
	if (ring->tail == ring->head)
		return (struct bytes){0};
	/* Records are 8-byte aligned, so a header never wraps. */
	size_t offset = ring->tail & (ring->data.size - 1);
	const struct perf_event_header *header = (const void *)(ring->data.data + offset);
	size_t before_end = ring->data.size - offset;
	if (header->size <= before_end)
		return bytes_of(header, header->size);
	ring->unwrapped.count = 0;
	put_bytes(&ring->unwrapped, bytes_of(header, before_end));
	put_bytes(&ring->unwrapped, bytes_of(ring->data.data, header->size - before_end));
	return buffer_bytes(&ring->unwrapped);
}

void perf_ring_release(struct perf_ring *ring, struct bytes record)
{
	ring->tail += record.size;
	__atomic_store_n(&ring->control->data_tail, ring->tail, __ATOMIC_RELEASE);
}
