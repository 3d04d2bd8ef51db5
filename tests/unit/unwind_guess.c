/* Code without tables, on stacks that tempt a guess to invent a caller or to skip one. */
#include "support/unit.h"

#include "support/recording.h"

enum {
	PID = 7,
	BASE = 0x10000000,
	SP = 0x70000000,
};

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define WITH_SYMBOLS "guessed-bfd"
#define STRIPPED "guessed-stripped"

struct scene {
	const char *pc;
	const char *const *stack; /* return addresses by their labels; "" is any other word */
	size_t fp_slot;
};

/* Returns the depth of the walk, of which every frame must be the next label on the stack. */
static size_t walk(const char *library, struct scene scene, bool *is_whole)
{
	AUTO_CLOSE int fd = open_or_fail(WITH_SYMBOLS);
	AUTO(elf_file) struct elf_file labels = {0};
	assert_no_error(elf_file_open(&labels, fd));
	AUTO(buffer) struct buffer stack = {0};
	for (const char *const *word = scene.stack; *word; word++)
		put_u64(&stack, **word ? BASE + address_of_label(&labels, *word).v : 0);

	AUTO(recording) struct recording recording;
	recording_init(&recording);
	recording_task(&recording,
		       (struct task_news){TASK_EXECUTED, 0, PID, PID, .name = "guessed"});
	recording_map(&recording, PID, BASE, library);
	struct registers registers = {{[REG_PC] = BASE + address_of_label(&labels, scene.pc).v,
				       [REG_SP] = SP,
				       [REG_FP] = SP + 8 * scene.fp_slot},
				      ALL_REGISTERS};
	recording_snapshot(&recording, &(struct snapshot){.pid = PID,
							  .tid = PID,
							  .user_state = USER_STATE_64_BIT,
							  .registers = registers,
							  .stack = {{SP}, buffer_bytes(&stack)}});
	const char *const *word = scene.stack;
	for (size_t i = 1; i < recording.path.count; i++, word++) {
		while (*word && !**word)
			word++;
		require(*word);
		assert_int_equal(recording.path.items[i].address.v + 1,
				 address_of_label(&labels, *word).v);
	}
	*is_whole = !*recording.truncation;
	return recording.path.count;
}

static void assert_whole(const char *library, struct scene scene)
{
	bool is_whole;
	walk(library, scene, &is_whole);
	assert_true(is_whole);
}

static void assert_no_caller(const char *library, struct scene scene)
{
	bool is_whole;
	assert_int_equal(walk(library, scene, &is_whole), 1);
	assert_false(is_whole);
}

enum {
	STALE = 100 /* a frame pointer that some distant caller set */
};

TEST(every_stage_of_a_framed_function)
{
	array_each(pc, ((const char *[]){"framed", "framed_before_push", "framed_at_return"})) {
		assert_whole(WITH_SYMBOLS,
			     (struct scene){*pc, LABELS("root_called_framed"), STALE});
		assert_whole(STRIPPED, (struct scene){*pc, LABELS("root_called_framed"), STALE});
	}
	assert_whole(WITH_SYMBOLS,
		     (struct scene){"framed_after_push", LABELS("", "root_called_framed"), STALE});
	array_each(library, ((const char *[]){WITH_SYMBOLS, STRIPPED}))
		assert_whole(*library, (struct scene){"framed_body",
						      LABELS("", "", "root_called_framed"), 1});
}

TEST(indirect_calls_are_calls)
{
	array_each(caller, ((const char *[]){"root_called_register", "root_called_memory"}))
		assert_whole(STRIPPED, (struct scene){"framed_body", LABELS("", *caller), 0});
}

TEST(address_that_follows_no_call_is_no_caller)
{
	array_each(library, ((const char *[]){WITH_SYMBOLS, STRIPPED}))
		assert_no_caller(*library, (struct scene){"framed_body",
							  LABELS("", "root_called_nothing"), 0});
}

TEST(frameless_leaf_does_not_hide_its_caller)
{
	assert_whole(WITH_SYMBOLS,
		     (struct scene){"frameless_body",
				    LABELS("framed_called_frameless", "", "root_called_framed"),
				    1});
}

TEST(stale_return_address_is_no_caller)
{
	assert_no_caller(WITH_SYMBOLS,
			 (struct scene){"frameless_body", LABELS("root_called_framed"), STALE});
	assert_no_caller(STRIPPED,
			 (struct scene){"framed_body", LABELS("", "root_called_frameless"), 0});
}

RUN_TESTS(cmocka_unit_test(every_stage_of_a_framed_function),
	  cmocka_unit_test(indirect_calls_are_calls),
	  cmocka_unit_test(address_that_follows_no_call_is_no_caller),
	  cmocka_unit_test(frameless_leaf_does_not_hide_its_caller),
	  cmocka_unit_test(stale_return_address_is_no_caller))
