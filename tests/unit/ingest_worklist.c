#include "support/unit.h"

#include "ingest/worklist.h"

/* Each frame is called by the one before, and a sample falls in each stack. */
TEST(only_the_latest_stacks_earn_code)
{
	AUTO(worklist) struct worklist list = {.most_stacks = 3};
	for (stack_id id = 1; id <= 7; id++) {
		worklist_add_frame(&list, id, (struct frame){1, {id}});
		worklist_add_stack(&list, (struct stack){id - 1, id});
	}
	for (stack_id id = 1; id <= 7; id++)
		worklist_add_event(&list, &(struct event){.stack = id});
	const uint64_t earned[] = {0, 0, 0, 0, 512 + 2 * 16, 512 + 16, 512};
	for (size_t i = 0; i < ARRAY_SIZE(earned); i++)
		assert_int_equal(list.frames.items[i].allowance, earned[i]);
	assert_int_equal(list.stacks.count, 3);
}

TEST(frames_that_are_not_listed_earn_nothing_for_their_neighbours)
{
	AUTO(worklist) struct worklist list = {0};
	worklist_add_frame(&list, 2, (struct frame){1, {20}});
	worklist_add_frame(&list, 4, (struct frame){1, {40}});
	for (stack_id id = 1; id <= 5; id++)
		worklist_add_stack(&list, (struct stack){id - 1, id});
	worklist_add_event(&list, &(struct event){.stack = 5});
	worklist_add_event(&list, &(struct event){.stack = 2});
	assert_int_equal(list.frames.items[0].allowance, 16 + 512);
	assert_int_equal(list.frames.items[1].allowance, 16);
}

RUN_TESTS(cmocka_unit_test(only_the_latest_stacks_earn_code),
	  cmocka_unit_test(frames_that_are_not_listed_earn_nothing_for_their_neighbours))
