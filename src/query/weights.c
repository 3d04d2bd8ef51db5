#include "query/weights.h"

uint64_t weight_in_place(const uint64_t *weights, size_t count, size_t place)
{
	if (!place || count < place)
		return 0;
	uint64_t any_bits = 0, found = 0;
	for (size_t i = 0; i < count; i++)
		any_bits |= weights[i];
	/* From the top, keeps each bit that enough of them still reach. */
	for (uint64_t bit = 1ULL << 63; bit; bit >>= 1) {
		if (!(any_bits & bit))
			continue;
		size_t reaching = 0;
		for (size_t i = 0; i < count; i++)
			reaching += weights[i] >= (found | bit);
		found |= reaching >= place ? bit : 0;
	}
	return found;
}
