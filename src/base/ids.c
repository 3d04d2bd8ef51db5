#include "base/ids.h"

#include "base/memory.h"

struct __attribute__((packed, aligned(4))) ranked_id {
	uint64_t rank;
	uint32_t id;
};

static void order_by_byte(const struct ranked_id *from, struct ranked_id *to, size_t count,
			  unsigned shift)
{
	uint32_t starts[UINT8_MAX + 2] = {0};
	for (size_t i = 0; i < count; i++)
		starts[(uint8_t)(from[i].rank >> shift) + 1]++;
	for (size_t digit = 1; digit <= UINT8_MAX; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(uint8_t)(from[i].rank >> shift)]++] = from[i];
}

void ids_order_by(id_list *ids, id_ranker *rank_of, const void *context)
{
	if (ids->count < 2)
		return;
	AUTO_FREE struct ranked_id *both = must_realloc(NULL, ids->count * 2, sizeof(*both));
	struct ranked_id *ordered = both, *spare = both + ids->count;
	uint64_t differing_bits = 0;
	for (size_t i = 0; i < ids->count; i++) {
		ordered[i] = (struct ranked_id){rank_of(context, ids->items[i]), ids->items[i]};
		differing_bits |= ordered[i].rank ^ ordered[0].rank;
	}
	for (unsigned shift = 0; shift < 64; shift += 8) {
		if (!(uint8_t)(differing_bits >> shift))
			continue;
		struct ranked_id *from = ordered;
		order_by_byte(from, spare, ids->count, shift);
		ordered = spare;
		spare = from;
	}
	for (size_t i = 0; i < ids->count; i++)
		ids->items[i] = ordered[i].id;
}
