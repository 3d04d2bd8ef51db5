/* The records of perf_event_open(2), written here as its manual page lays them out. */
#include "support/unit.h"

#include <asm/perf_regs.h>

#include "base/clock.h"
#include "engines/perf/attributes.h"
#include "engines/perf/decode.h"
#include "engines/perf/members.h"
#include "engines/perf/pace.h"
#include "engines/perf/ring.h"

enum {
	PID = 70,
	TID = 71,
	CPU = 3,
	EVENT = 9,
	TIME = 123456789,
	ADDRESS = 0x7000,
	STACK_ROOM = 32,
};

/* A decoder, the record being written for it, and what it last delivered. */
struct bench {
	struct perf_decoder decoder;
	struct buffer record;
	struct bytes after_stack;
	size_t delivered;
	struct snapshot snapshot;
	struct task_news task;
	struct mapping_news mapping;
};

#define BENCH(name) AUTO(bench) struct bench name = {{NS_PER_MS, .kernel_depth_limit = 3}}

static void bench_deinit(struct bench *bench)
{
	buffer_deinit(&bench->record);
}

static void on_snapshot(void *context, const struct snapshot *snapshot)
{
	struct bench *bench = context;
	bench->snapshot = *snapshot;
	bench->delivered++;
}

static void on_task(void *context, const struct task_news *news)
{
	struct bench *bench = context;
	bench->task = *news;
	bench->delivered++;
}

static void on_mapping(void *context, const struct mapping_news *news)
{
	struct bench *bench = context;
	bench->mapping = *news;
	bench->delivered++;
}

static void decode_first(struct bench *bench, size_t size)
{
	perf_decode(&bench->decoder, bytes_of(bench->record.items, size),
		    &(struct engine_sink){bench, on_snapshot, on_task, on_mapping});
}

static void begin(struct bench *bench, uint32_t type, uint16_t flags)
{
	bench->record.count = 0;
	put_u32(&bench->record, type);
	put_u16(&bench->record, flags);
	put_u16(&bench->record, 0);
}

static void put_ids(struct buffer *record)
{
	put_bytes(record, WORDS(pack_pair(TID, PID), TIME, EVENT, CPU));
}

static void decode_news(struct bench *bench, uint32_t type, uint16_t flags, struct bytes fields,
			const char *text)
{
	begin(bench, type, flags);
	put_bytes(&bench->record, fields);
	if (text)
		put_cstr(&bench->record, text);
	vector_extend_to(&bench->record, (bench->record.count + 7) & ~7U);
	put_ids(&bench->record);
	decode_first(bench, bench->record.count);
	assert_int_equal(perf_record_origin(buffer_bytes(&bench->record)).time, TIME);
}

/* Register N of the kernel's numbering holds 1000 + N. */
static void decode_sample(struct bench *bench, struct bytes chain, uint64_t abi, uint64_t copied)
{
	struct buffer *record = &bench->record;
	begin(bench, PERF_RECORD_SAMPLE, 0);
	put_bytes(record, WORDS(pack_pair(TID, PID), TIME, ADDRESS, EVENT, CPU));
	put_u64(record, chain.size / sizeof(uint64_t));
	put_bytes(record, chain);
	put_u64(record, abi);
	uint64_t wanted = perf_sample_attributes((struct perf_features){0}, 1).sample_regs_user;
	for (int number = 0; number < 64 && abi != PERF_SAMPLE_REGS_ABI_NONE; number++)
		if (wanted >> number & 1)
			put_u64(record, 1000 + number);
	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		put_u64(record, 0);
	else
		put_bytes(record, WORDS(STACK_ROOM, 11, 22, 33, 44, copied));
	put_bytes(record, bench->after_stack);
	decode_first(bench, record->count);
	assert_int_equal(perf_record_origin(buffer_bytes(record)).time, TIME);
}

TEST(sample_in_user_code)
{
	BENCH(bench);
	decode_sample(&bench, (struct bytes){0}, PERF_SAMPLE_REGS_ABI_64, 16);
	const struct snapshot *got = &bench.snapshot;
	assert_true(got->pid == PID && got->tid == TID && got->cpu == CPU && got->time == TIME);
	assert_int_equal(got->weight, NS_PER_MS);
	assert_int_equal(got->user_state, USER_STATE_64_BIT);
	assert_int_equal(got->kernel_depth, 0);
	static const int in_dwarf_order[REGISTER_COUNT] = {
		PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,
		PERF_REG_X86_SI,  PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,
		PERF_REG_X86_R8,  PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
		PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
		PERF_REG_X86_IP};
	for (size_t i = 0; i < REGISTER_COUNT; i++)
		assert_int_equal(got->registers.value[i], 1000 + in_dwarf_order[i]);
	assert_int_equal(got->stack.start.v, 1000 + PERF_REG_X86_SP);
	assert_true(bytes_equal(got->stack.bytes, WORDS(11, 22)));
	assert_false(got->stack.cut_at_limit);

	decode_sample(&bench, (struct bytes){0}, PERF_SAMPLE_REGS_ABI_32, STACK_ROOM);
	assert_true(got->stack.cut_at_limit);
	assert_int_equal(got->user_state, USER_STATE_32_BIT);
}

TEST(sample_in_the_kernel)
{
	BENCH(bench);
	const struct snapshot *got = &bench.snapshot;
	decode_sample(&bench, WORDS(PERF_CONTEXT_KERNEL, 5, 6), PERF_SAMPLE_REGS_ABI_NONE, 0);
	assert_true(bytes_equal(bytes_of(got->kernel_pcs, 8 * got->kernel_depth), WORDS(5, 6)));
	assert_int_equal(got->user_state, USER_STATE_NONE);
	assert_false(got->kernel_cut);
	decode_sample(&bench, WORDS(PERF_CONTEXT_KERNEL, 5, 6, 7), PERF_SAMPLE_REGS_ABI_64, 0);
	assert_true(got->kernel_cut);
}

TEST(precise_load_has_its_address_latency_and_source)
{
	BENCH(bench);
	struct pmu_event load = {
		{.flags = SERIES_IS_PRECISE}, .period = 1009, .detail = DETAIL_LOAD};
	AUTO(sampled_events) struct sampled_events events = {&(struct event_set){&load, 1}};
	map_put(&events.number_by_id, EVENT, 1);
	bench.decoder.events = &events;
	bench.after_stack = WORDS(250, PERF_MEM_S(SNOOP, HITM));
	decode_sample(&bench, (struct bytes){0}, PERF_SAMPLE_REGS_ABI_64, 16);
	const struct snapshot *got = &bench.snapshot;
	assert_true(got->event == 1 && got->weight == 1009 && got->has_earlier_pc);
	assert_true(got->access.address == ADDRESS && got->access.latency == 250);
	assert_int_equal(got->access.source, PERF_MEM_S(SNOOP, HITM));
}

TEST(record_cut_short_counts_as_lost)
{
	BENCH(bench);
	decode_sample(&bench, WORDS(PERF_CONTEXT_KERNEL, 5), PERF_SAMPLE_REGS_ABI_64, 8);
	for (size_t size = 0; size < bench.record.count; size++)
		decode_first(&bench, size);
	assert_int_equal(bench.delivered, 1);
	assert_int_equal(bench.decoder.lost, bench.record.count);
}

TEST(mappings_by_inode_and_by_build_id)
{
	BENCH(bench);
	const struct mapping_news *got = &bench.mapping;
	decode_news(&bench, PERF_RECORD_MMAP2, 0,
		    WORDS(pack_pair(TID, PID), 0x1000, 0x2000, 0x3000, 1, 999, 2, 3), "/lib/a.so");
	assert_true(got->pid == PID && got->start.v == 0x1000 && got->size == 0x2000 &&
		    got->file_offset == 0x3000 && got->inode == 999 && !got->build_id.size);
	assert_string_equal(got->path, "/lib/a.so");
	decode_news(&bench, PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID,
		    WORDS(pack_pair(TID, PID), 0, 0, 0, pack_pair(0x030201, 3), 0, 0, 3), "/b");
	assert_true(bytes_equal(got->build_id, BYTES(1, 2, 3)));
	assert_string_equal(got->path, "/b");
}

TEST(news_of_tasks)
{
	BENCH(bench);
	const struct task_news *got = &bench.task;
	struct bytes family = WORDS(pack_pair(60, PID), pack_pair(61, TID), TIME);
	decode_news(&bench, PERF_RECORD_FORK, 0, family, NULL);
	assert_true(got->change == TASK_STARTED && got->pid == PID && got->tid == TID &&
		    got->parent_pid == 60 && got->parent_tid == 61 && got->time == TIME);
	decode_news(&bench, PERF_RECORD_EXIT, 0, family, NULL);
	assert_true(got->change == TASK_ENDED && got->tid == TID);
	decode_news(&bench, PERF_RECORD_COMM, 0, WORDS(pack_pair(TID, PID)), "worker");
	assert_true(got->change == TASK_RENAMED && got->pid == PID && got->tid == TID);
	assert_string_equal(got->name, "worker");
	decode_news(&bench, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, WORDS(0), "sh");
	assert_int_equal(got->change, TASK_EXECUTED);
}

TEST(losses_add_up)
{
	BENCH(bench);
	decode_news(&bench, PERF_RECORD_LOST, 0, WORDS(9, 40), NULL);
	decode_news(&bench, PERF_RECORD_MAX + 1, 0, WORDS(9, 40), NULL);
	decode_news(&bench, PERF_RECORD_LOST, 0, WORDS(9, 2), NULL);
	assert_int_equal(bench.decoder.lost, 42);
	assert_int_equal(bench.delivered, 0);
}

static uint64_t cost_of_throttle(uint64_t duration)
{
	BENCH(bench);
	decode_news(&bench, PERF_RECORD_THROTTLE, 0, WORDS(TIME, 9, 9), NULL);
	assert_int_equal(bench.decoder.throttled, 1);
	decode_news(&bench, PERF_RECORD_UNTHROTTLE, 0, WORDS(TIME + duration, 9, 9), NULL);
	return bench.decoder.throttled;
}

TEST(throttle_costs_the_samples_of_one_tick_at_most)
{
	assert_int_equal(cost_of_throttle(10), 1);
	assert_int_equal(cost_of_throttle(4 * NS_PER_MS), 4);
	assert_int_equal(cost_of_throttle(NS_PER_SECOND), 10);
}

TEST(ticks_weigh_the_time_that_passed_though_the_period_changes)
{
	struct perf_decoder decoder = {.interval = 1000};
	perf_note_restart(&decoder, 50000, 1000);
	perf_note_restart(&decoder, 53400, 800);
	assert_int_equal(perf_weigh_tick(&decoder, 53000), 1000);
	assert_int_equal(perf_weigh_tick(&decoder, 54200), 800);
	perf_note_restart(&decoder, 54700, 900);
	assert_int_equal(perf_weigh_tick(&decoder, 55600), 900 + 400 + 500);
	assert_int_equal(perf_weigh_tick(&decoder, 56500), 900);
}

static bool is_restless_after(struct perf_decoder *decoder, uint32_t tid, uint64_t switches,
			      uint64_t milliseconds)
{
	struct pace long_started = {.interval = NS_PER_MS,
				    .started_at = clock_now() - 60 * NS_PER_SECOND};
	decoder->restless_until = 0;
	pace_note_tick(&long_started, decoder,
		       (struct ticked_thread){tid, milliseconds * NS_PER_MS, switches});
	pace_visit(&long_started, -1, decoder);
	return long_started.is_any_restless;
}

TEST(switches_between_ticks_keep_the_period_changing)
{
	struct perf_decoder decoder = {.interval = NS_PER_MS};
	assert_true(is_restless_after(&decoder, PID, 500, 1));
	assert_false(is_restless_after(&decoder, PID, 500, 2));
	assert_false(is_restless_after(&decoder, PID, 505, 3));
	assert_true(is_restless_after(&decoder, PID, 555, 4));
	assert_true(is_restless_after(&decoder, PID + 1, 555, 5));
}

TEST(a_thread_that_is_seldom_seen_is_judged_by_its_rate_of_switches)
{
	struct perf_decoder decoder = {.interval = NS_PER_MS};
	assert_true(is_restless_after(&decoder, PID, 0, 1));
	assert_true(is_restless_after(&decoder, PID + 1, 0, 2));
	assert_false(is_restless_after(&decoder, PID, 100, 5000));
	assert_true(is_restless_after(&decoder, PID + 1, 1000, 5001));
	for (uint32_t other = 1; other < RECENT_THREADS; other++)
		assert_true(is_restless_after(&decoder, PID + 1 + other, 0, 5001 + other));
	assert_false(is_restless_after(&decoder, PID + 1, 1000, 5100));
	assert_true(is_restless_after(&decoder, PID, 100, 5101));
}

TEST(next_sample_carries_the_time_of_a_throttle)
{
	BENCH(bench);
	decode_news(&bench, PERF_RECORD_THROTTLE, 0, WORDS(TIME - 4 * NS_PER_MS, 9, 9), NULL);
	decode_news(&bench, PERF_RECORD_UNTHROTTLE, 0, WORDS(TIME - NS_PER_MS, 9, 9), NULL);
	decode_sample(&bench, (struct bytes){0}, PERF_SAMPLE_REGS_ABI_64, 16);
	assert_int_equal(bench.snapshot.weight, 4 * NS_PER_MS);
	decode_sample(&bench, (struct bytes){0}, PERF_SAMPLE_REGS_ABI_64, 16);
	assert_int_equal(bench.snapshot.weight, NS_PER_MS);
}

TEST(records_wrap_around_the_ring)
{
	_Alignas(uint64_t) uint8_t data[256], written[96];
	struct perf_event_mmap_page control = {0};
	struct perf_ring ring = {-1, &control, bytes_of(data, sizeof(data))};
	uint64_t seed = 0;
	for (int round = 0; round < 1000; round++) {
		struct perf_event_header header = {.size = 8 + 8 * random_below(&seed, 12)};
		array_each(byte, written)
			*byte = random_below(&seed, 256);
		memcpy(written, &header, sizeof(header));
		for (size_t i = 0; i < header.size; i++)
			data[control.data_head++ % sizeof(data)] = written[i];
		assert_int_equal(perf_ring_peek(&ring).size, 0);
		perf_ring_refresh(&ring);
		struct bytes record = perf_ring_peek(&ring);
		assert_true(bytes_equal(record, bytes_of(written, header.size)));
		perf_ring_release(&ring, record);
		assert_int_equal(control.data_tail, control.data_head);
	}
	buffer_deinit(&ring.unwrapped);
}

TEST(refused_features_are_not_asked_for)
{
	struct perf_event_attr least = perf_news_attributes((struct perf_features){0});
	assert_true(least.exclude_kernel && !least.build_id && least.read_format == PERF_TIMES);
	assert_true(perf_sample_attributes((struct perf_features){0}, 1).exclude_callchain_kernel);
	struct perf_event_attr most =
		perf_news_attributes((struct perf_features){true, true, true});
	assert_true(!most.exclude_kernel && most.build_id && (most.read_format & PERF_FORMAT_LOST));
}

static void ignore_task(void *context, const struct task_news *news)
{
	(void)context;
	(void)news;
}

TEST(ended_members_are_forgotten_unless_they_run_on)
{
	enum {
		PAST_ALL_PIDS = 1 << 22
	};
	AUTO(members) struct members members = {0};
	const struct engine_sink sink = {.task = ignore_task};
	struct engine_sink filter = members_filter(&members, &sink);
	for (uint32_t i = 0; i < 3 * LINGERING_MEMBERS; i++) {
		uint32_t pid = i ? PAST_ALL_PIDS + i : (uint32_t)getpid();
		filter.task(&members,
			    &(struct task_news){.change = TASK_EXECUTED, .pid = pid, .tid = pid});
		filter.task(&members,
			    &(struct task_news){.change = TASK_ENDED, .pid = pid, .tid = pid});
	}
	assert_int_equal(members.pids.count, LINGERING_MEMBERS + 1);
	assert_true(map_get(&members.pids, getpid()));
}

RUN_TESTS(cmocka_unit_test(ended_members_are_forgotten_unless_they_run_on),
	  cmocka_unit_test(sample_in_user_code), cmocka_unit_test(sample_in_the_kernel),
	  cmocka_unit_test(precise_load_has_its_address_latency_and_source),
	  cmocka_unit_test(record_cut_short_counts_as_lost),
	  cmocka_unit_test(mappings_by_inode_and_by_build_id), cmocka_unit_test(news_of_tasks),
	  cmocka_unit_test(losses_add_up),
	  cmocka_unit_test(throttle_costs_the_samples_of_one_tick_at_most),
	  cmocka_unit_test(ticks_weigh_the_time_that_passed_though_the_period_changes),
	  cmocka_unit_test(switches_between_ticks_keep_the_period_changing),
	  cmocka_unit_test(a_thread_that_is_seldom_seen_is_judged_by_its_rate_of_switches),
	  cmocka_unit_test(next_sample_carries_the_time_of_a_throttle),
	  cmocka_unit_test(records_wrap_around_the_ring),
	  cmocka_unit_test(refused_features_are_not_asked_for))
