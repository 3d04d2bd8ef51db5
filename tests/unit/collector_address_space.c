#include "support/unit.h"

#include "collector/address_space.h"

TEST(address_space_agrees_with_an_array)
{
	uint64_t offsets[64] = {0}, seed = 0;
	AUTO(address_space) struct address_space space = {0};
	for (uint64_t round = 1; round < 2000; round++) {
		uint64_t first = random_below(&seed, 56), end = first + random_below(&seed, 8);
		address_space_add(&space, (struct mapping){{first}, {end}, round << 8});
		for (uint64_t at = first; at < end; at++)
			offsets[at] = (round << 8) + at - first;
		for (uint64_t at = 0; at < ARRAY_SIZE(offsets); at++) {
			const struct mapping *found =
				address_space_find(&space, (struct run_addr){at});
			require((found ? found->file_offset + at - found->start.v : 0) ==
				offsets[at]);
		}
	}
}

RUN_TESTS(cmocka_unit_test(address_space_agrees_with_an_array))
