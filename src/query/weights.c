#include "query/weights.h"

void weight_floor_deinit(struct weight_floor *floor)
{
	vector_free(&floor->heavier);
}

static uint64_t weight_in_place(const weight_list *weights, size_t place)
{
	uint64_t any_bits = 0, found = 0;
	vector_each(weight, weights)
		any_bits |= *weight;
	/* From the top, keeps each bit that enough of them still reach. */
	for (uint64_t bit = 1ULL << 63; bit; bit >>= 1) {
		if (!(any_bits & bit))
			continue;
		size_t reaching = 0;
		for (size_t i = 0; i < weights->count; i++)
			reaching += weights->items[i] >= (found | bit);
		found |= reaching >= place ? bit : 0;
	}
	return found;
}

void weight_floor_raise(struct weight_floor *floor)
{
	if (!floor->place || floor->heavier.count < floor->place)
		return;
	floor->least = weight_in_place(&floor->heavier, floor->place);
	size_t kept = 0;
	vector_each(weight, &floor->heavier)
		if (*weight > floor->least)
			floor->heavier.items[kept++] = *weight;
	floor->heavier.count = kept;
}
