#include "base/ids.h"

#include "base/memory.h"

struct __attribute__((packed, aligned(4))) ranked_id {
	uint64_t rank;
	uint32_t id;
};

enum {
	DIGIT_BITS = 11,
	DIGITS = 1 << DIGIT_BITS,
};

static void order_by_digit(const struct ranked_id *from, struct ranked_id *to, size_t count,
			   unsigned shift)
{
	uint32_t starts[DIGITS + 1] = {0};
	for (size_t i = 0; i < count; i++)
		starts[(from[i].rank >> shift) % DIGITS + 1]++;
	for (size_t digit = 1; digit < DIGITS; digit++)
		starts[digit] += starts[digit - 1];
	for (size_t i = 0; i < count; i++)
		to[starts[(from[i].rank >> shift) % DIGITS]++] = from[i];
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
	while (differing_bits) {
		unsigned shift = __builtin_ctzll(differing_bits);
		differing_bits &= ~((uint64_t)(DIGITS - 1) << shift);
		struct ranked_id *from = ordered;
		order_by_digit(from, spare, ids->count, shift);
		ordered = spare;
		spare = from;
	}
	for (size_t i = 0; i < ids->count; i++)
		ids->items[i] = ordered[i].id;
}
