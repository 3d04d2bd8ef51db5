#include "support/unit.h"

#include "base/ids.h"
#include "base/interner.h"
#include "base/parallel.h"

TEST(map_agrees_with_an_array)
{
	uint64_t truth[300] = {0}, seed = 0;
	AUTO(map) struct map map = {0};
	for (uint64_t round = 1; round < 20000; round++) {
		uint64_t key = random_below(&seed, ARRAY_SIZE(truth));
		truth[key] = random_below(&seed, 3) ? round : 0;
		if (truth[key])
			map_put(&map, key << 32, round);
		else
			map_remove(&map, key << 32);
		size_t count = 0;
		for (key = 0; key < ARRAY_SIZE(truth); key++) {
			require(map_get(&map, key << 32) == truth[key]);
			count += truth[key] != 0;
		}
		require(map.count == count);
	}
}

static uint64_t rank_in(const void *ranks, uint32_t id)
{
	return ((const uint64_t *)ranks)[id];
}

TEST(ids_are_ordered_stably_by_any_bit_of_their_rank)
{
	uint64_t ranks[1000], seed = 0;
	AUTO_VECTOR id_list ids = {0};
	for (uint32_t id = 0; id < ARRAY_SIZE(ranks); id++) {
		ranks[id] = 1ULL << random_below(&seed, 64) | random_below(&seed, 2);
		vector_push(&ids, id);
	}
	ids_order_by(&ids, rank_in, ranks);
	for (const uint32_t *id = ids.items + 1; id < ids.items + ARRAY_SIZE(ranks); id++)
		require((COMPARE(ranks[id[-1]], ranks[*id]) ?: COMPARE(id[-1], *id)) < 0);
}

TEST(interner_tells_runs_of_zeros_apart)
{
	static const uint8_t zeros[200];
	AUTO(interner) struct interner interner = {0};
	for (int pass = 0; pass < 2; pass++) {
		for (size_t size = 0; size < sizeof(zeros); size++) {
			bool added;
			assert_int_equal(interner_add(&interner, bytes_of(zeros, size), &added),
					 size + 1);
			assert_int_equal(added, pass == 0);
			assert_int_equal(interner_key(&interner, size + 1).size, size);
		}
	}
}

TEST(arena_memory_is_zeroed_aligned_and_stays)
{
	AUTO(arena) struct arena arena = {0};
	const char *first = arena_strdup(&arena, "first");
	for (size_t size = 0; size < 3 << 20; size = size * 2 + 1) {
		uint8_t *memory = arena_alloc(&arena, size, 1);
		assert_int_equal((uintptr_t)memory % 8, 0);
		for (size_t i = 0; i < size; i++)
			require(memory[i]++ == 0);
	}
	assert_string_equal(first, "first");
}

TEST(vector_grows_and_finds_floors)
{
	AUTO_VECTOR VECTOR(struct image_addr) tens = {0};
	assert_null(vector_floor(&tens, v, 5));
	vector_push(&tens, (struct image_addr){10});
	while (tens.count < 100) /* reads an item of the vector that it may move */
		vector_push(&tens, (struct image_addr){vector_last(&tens)->v + 10});
	assert_null(vector_floor(&tens, v, 9));
	for (uint64_t key = 10; key < 1100; key++)
		assert_ptr_equal(vector_floor(&tens, v, key), &tens.items[MIN(key / 10, 100U) - 1]);
}

struct relay {
	size_t prepared[MOST_WORKERS];
	id_list received;
};

static void prepare_unevenly(void *relay, size_t worker, size_t index)
{
	usleep(index % 3 ? 0 : 200);
	((struct relay *)relay)->prepared[worker] = index;
}

static void receive(void *context, size_t worker)
{
	struct relay *relay = context;
	vector_push(&relay->received, relay->prepared[worker]);
}

TEST(jobs_are_handed_in_by_index_however_long_they_take)
{
	const size_t counts[] = {0, 1, 2, 301};
	array_each(count, counts) {
		struct relay relay = {0};
		parallel_in_turn(*count, prepare_unevenly, receive, &relay);
		assert_int_equal(relay.received.count, *count);
		vector_each(index, &relay.received)
			assert_int_equal(*index, index - relay.received.items);
		vector_free(&relay.received);
	}
}

RUN_TESTS(cmocka_unit_test(jobs_are_handed_in_by_index_however_long_they_take),
	  cmocka_unit_test(map_agrees_with_an_array),
	  cmocka_unit_test(ids_are_ordered_stably_by_any_bit_of_their_rank),
	  cmocka_unit_test(interner_tells_runs_of_zeros_apart),
	  cmocka_unit_test(arena_memory_is_zeroed_aligned_and_stays),
	  cmocka_unit_test(vector_grows_and_finds_floors))
