/* One perf event with the ring buffer that the kernel writes its records to. */
#pragma once

#include <linux/perf_event.h>

#include "base/buffer.h"

struct perf_ring {
	int fd;
	struct perf_event_mmap_page *control;
	struct bytes data;
	uint64_t head, tail;
	struct buffer unwrapped;
};

/* `size` is a power of two. Returns 0 or an errno value. The ring owns `fd` either way. */
int perf_ring_map(struct perf_ring *ring, int fd, size_t size);
void perf_ring_deinit(struct perf_ring *ring);

/* Makes visible what the kernel has written since the last refresh. */
void perf_ring_refresh(struct perf_ring *ring);
/* The oldest record, valid until it is released; empty if there is none. */
struct bytes perf_ring_peek(struct perf_ring *ring);
void perf_ring_release(struct perf_ring *ring, struct bytes record);
