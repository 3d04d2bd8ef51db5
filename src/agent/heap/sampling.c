#include "agent/heap/sampling.h"

#include "base/map.h"

enum {
	BUCKET_BITS = 13
};

/* One cache line, since every free looks here. */
static struct {
	_Alignas(64) uintptr_t addresses[7];
	bool has_overflowed;
} buckets[1 << BUCKET_BITS];

/* Even between 1 and twice the mean, less 1. */
static uint64_t next_interval(struct heap_state *heap)
{
	return 1 + hash_integer(heap->random++) % (2 * agent_link.allocation_interval - 1);
}

void sampling_remember(uintptr_t address)
{
	__auto_type bucket = &buckets[bucket_of(address, BUCKET_BITS)];
	array_each(slot, bucket->addresses) {
		uintptr_t vacant = 0;
		if (!SHARED_LOAD(*slot) && SHARED_SWAP(*slot, vacant, address))
			return;
	}
	SHARED_STORE(bucket->has_overflowed, true);
}

uint64_t sampling_weigh(struct heap_state *heap, uintptr_t address, uint64_t size)
{
	uint64_t mean = agent_link.allocation_interval, weight = 0;
	if (UNLIKELY(!heap->bytes_to_sample)) {
		heap->random = hash_integer(agent_clock() + address);
		/* The lesser of two is what is left of an interval that is entered at random. */
		uint64_t first = next_interval(heap);
		heap->bytes_to_sample = MIN(first, next_interval(heap));
	}
	if (size >= mean) {
		weight = size;
	} else {
		for (; size >= heap->bytes_to_sample; heap->bytes_to_sample += next_interval(heap))
			weight += mean;
		heap->bytes_to_sample -= size;
	}
	if (weight)
		sampling_remember(address);
	return weight;
}

bool sampling_had_chosen(uintptr_t address)
{
	__auto_type bucket = &buckets[bucket_of(address, BUCKET_BITS)];
	array_each(slot, bucket->addresses) {
		if (SHARED_LOAD(*slot) == address) {
			SHARED_STORE(*slot, 0);
			return true;
		}
	}
	return SHARED_LOAD(bucket->has_overflowed);
}
