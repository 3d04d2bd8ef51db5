#include "engines/perf/decode.h"

#include "base/clock.h"
#include "base/cursor.h"
#include "engines/perf/attributes.h"
#include "engines/perf/news.h"
#include "engines/platform/platform.h"

enum {
	ORIGIN_SIZE = 32,
	/* A throttle ends at the next timer tick; any longer, and the thread was off the CPU. */
	LONGEST_TICK = 10 * NS_PER_MS,
};

struct perf_origin perf_record_origin(struct bytes record)
{
	struct cursor cursor = cursor_over(record);
	/* The ids, the time, the event and the CPU begin a sample, and end every other record. */
	bool is_sample = take_u32(&cursor) == PERF_RECORD_SAMPLE;
	cursor = cursor_at(record, is_sample ? 8 : record.size - ORIGIN_SIZE);
	struct perf_origin origin = {take_u64(&cursor) >> 32};
	origin.time = take_u64(&cursor);
	if (is_sample)
		take_u64(&cursor); /* the address */
	origin.event = take_u64(&cursor);
	return origin;
}

void perf_note_restart(struct perf_decoder *decoder, uint64_t time, uint64_t interval)
{
	/* Made up for in whole periods, so that samples have few distinct weights. */
	decoder->restart.dropped += (time - decoder->restart.time) % decoder->interval;
	decoder->restart.extra = decoder->restart.dropped >= interval ? interval : 0;
	decoder->restart.dropped -= decoder->restart.extra;
	decoder->restart.time = time;
	decoder->restart.former_interval = decoder->interval;
	decoder->restart.count++;
	decoder->interval = interval;
}

uint64_t perf_weigh_tick(struct perf_decoder *decoder, uint64_t time)
{
	uint64_t owed =
		time - decoder->owed_since <= decoder->interval + LONGEST_TICK ? decoder->owed : 0;
	decoder->owed = 0;
	if (time < decoder->restart.time)
		return decoder->restart.former_interval + owed;
	bool is_first = time - decoder->restart.time < 2 * decoder->interval;
	return decoder->interval + owed + (is_first ? decoder->restart.extra : 0);
}

void perf_set_kernel_stack(struct snapshot *snapshot, const uint64_t *pcs, size_t count,
			   size_t limit)
{
	size_t first = 0;
	while (first < count && pcs[first] >= (uint64_t)PERF_CONTEXT_MAX)
		first++;
	snapshot->kernel_depth = count - first;
	snapshot->kernel_pcs = snapshot->kernel_depth ? pcs + first : NULL;
	snapshot->kernel_cut = snapshot->kernel_depth >= limit;
}

static void take_kernel_stack(const struct perf_decoder *decoder, struct cursor *body,
			      struct snapshot *snapshot)
{
	uint64_t count = MIN(take_u64(body), (uint64_t)UINT16_MAX);
	struct bytes chain = take_bytes(body, count * sizeof(uint64_t));
	perf_set_kernel_stack(snapshot, (const void *)chain.data, chain.size / sizeof(uint64_t),
			      decoder->kernel_depth_limit);
}

static void take_user_state(struct cursor *body, struct snapshot *snapshot)
{
	uint64_t abi = take_u64(body);
	size_t count = abi == PERF_SAMPLE_REGS_ABI_NONE
			       ? 0
			       : __builtin_popcountll(platform_perf_registers);
	struct bytes values = take_bytes(body, count * sizeof(uint64_t));
	if (values.size)
		platform_take_perf_registers(snapshot, (const void *)values.data,
					     abi == PERF_SAMPLE_REGS_ABI_32);

	struct bytes room = take_bytes(body, take_u64(body));
	uint64_t copied = room.size ? MIN(take_u64(body), room.size) : 0;
	snapshot->stack = (struct stack_copy){
		.start = {snapshot->registers.value[REG_SP]},
		.bytes = bytes_of(room.data, copied),
		.cut_at_limit = copied && copied == room.size,
	};
}

static void decode_sample(struct perf_decoder *decoder, struct cursor *body,
			  const struct engine_sink *sink)
{
	struct snapshot snapshot = {0};
	snapshot.pid = take_u32(body);
	snapshot.tid = take_u32(body);
	snapshot.time = take_u64(body);
	snapshot.access.address = take_u64(body);
	const struct pmu_event *event = sampled_event_of(decoder->events, take_u64(body));
	snapshot.cpu = (uint32_t)take_u64(body);
	snapshot.weight = !event ? perf_weigh_tick(decoder, snapshot.time) : event->period ?: take_u64(body);
	decoder->switches += event ? 0 : UNKNOWN_SWITCHES;
	take_kernel_stack(decoder, body, &snapshot);
	take_user_state(body, &snapshot);
	if (event) {
		snapshot.event = event - decoder->events->set->items + 1;
		snapshot.has_earlier_pc = event->series.flags & SERIES_IS_PRECISE;
	}
	if (event && event->detail == DETAIL_LOAD) {
		snapshot.access.latency = (uint32_t)take_u64(body);
		snapshot.access.source = take_u64(body);
	}
	if (!body->failed)
		sink->snapshot(sink->context, &snapshot);
}

static void decode_mapping(uint16_t flags, struct cursor *body, const struct engine_sink *sink)
{
	struct mapping_news news = perf_take_mapping(PERF_RECORD_MMAP2, flags, body);
	if (!body->failed)
		sink->mapping(sink->context, &news);
}

static void decode_task(uint32_t type, uint16_t flags, struct cursor *body,
			const struct engine_sink *sink)
{
	struct task_news news = perf_take_task(type, flags, body);
	news.time = perf_record_origin(body->bytes).time;
	if (!body->failed)
		sink->task(sink->context, &news);
}

static void decode_switch(uint16_t flags, struct bytes record, const struct engine_sink *sink)
{
	struct cursor origin = cursor_at(record, record.size - ORIGIN_SIZE);
	struct switch_news news = {.pid = take_u32(&origin)};
	news.tid = take_u32(&origin);
	news.time = take_u64(&origin);
	take_u64(&origin); /* the event */
	news.cpu = take_u32(&origin);
	if (flags & PERF_RECORD_MISC_SWITCH_OUT)
		news.state = flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? THREAD_PREEMPTED
									 : THREAD_WAITING;
	if (!origin.failed)
		sink->switched(sink->context, &news);
}

/* Counts the sample that a throttle is sure to cost when it starts, and the rest when it ends. */
static void decode_throttle(struct perf_decoder *decoder, bool starts, struct cursor *body)
{
	uint64_t time = take_u64(body);
	struct pmu_event *event = sampled_event_of(decoder->events, take_u64(body));
	if (event) {
		event->series.throttles += starts;
		return;
	}
	decoder->throttled += starts;
	if (!starts && decoder->throttled_since) {
		decoder->owed = MIN(time - decoder->throttled_since, (uint64_t)LONGEST_TICK);
		decoder->owed_since = time;
		decoder->throttled += MAX(decoder->owed / decoder->interval, 1U) - 1;
	}
	decoder->throttled_since = starts ? time : 0;
}

void perf_decode(struct perf_decoder *decoder, struct bytes record, const struct engine_sink *sink)
{
	struct cursor body = cursor_over(record);
	uint32_t type = take_u32(&body);
	uint16_t flags = take_u16(&body);
	take_u16(&body); /* the size */
	switch (type) {
	case PERF_RECORD_SAMPLE:
		decode_sample(decoder, &body, sink);
		break;
	case PERF_RECORD_MMAP2:
		decode_mapping(flags, &body, sink);
		break;
	case PERF_RECORD_COMM:
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		decode_task(type, flags, &body, sink);
		break;
	case PERF_RECORD_SWITCH:
	case PERF_RECORD_SWITCH_CPU_WIDE:
		decode_switch(flags, record, sink);
		break;
	case PERF_RECORD_LOST:
		take_u64(&body); /* the event's id */
		decoder->lost += take_u64(&body);
		break;
	case PERF_RECORD_THROTTLE:
	case PERF_RECORD_UNTHROTTLE:
		decode_throttle(decoder, type == PERF_RECORD_THROTTLE, &body);
		break;
	default:
		break;
	}
	decoder->lost += body.failed;
}
