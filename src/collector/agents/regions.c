#include "collector/agents/regions.h"

static size_t count_below(const region_list *regions, uint64_t address)
{
	const struct region *last = address ? vector_floor(regions, start, address - 1) : NULL;
	return last ? last - regions->items + 1 : 0;
}

void regions_add(region_list *regions, struct region region)
{
	size_t index = count_below(regions, region.start);
	vector_push(regions, region);
	memmove(regions->items + index + 1, regions->items + index,
		(regions->count - 1 - index) * sizeof(region));
	regions->items[index] = region;
}

/* Returns how many lie below `address` then. */
static size_t split_at(region_list *regions, uint64_t address)
{
	size_t count = count_below(regions, address);
	struct region *last = count ? &regions->items[count - 1] : NULL;
	if (last && address - last->start < last->holding.bytes) {
		struct region rest = {address, last->holding};
		last->holding.bytes = address - last->start;
		rest.holding.bytes -= last->holding.bytes;
		regions_add(regions, rest);
	}
	return count;
}

void regions_take(region_list *regions, uint64_t start, uint64_t size, region_list *taken)
{
	size_t first = split_at(regions, start), end = split_at(regions, start + MIN(size, ~start));
	if (first == end)
		return;
	for (size_t i = first; i < end; i++)
		vector_push(taken, regions->items[i]);
	memmove(regions->items + first, regions->items + end,
		(regions->count - end) * sizeof(*regions->items));
	regions->count -= end - first;
}
