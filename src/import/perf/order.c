#include "import/perf/order.h"

#include <zstd.h>

#include "base/text.h"

enum {
	/* Past this much, the older half is handed out without waiting for the end of a round. */
	MOST_WAITING_BYTES = 512 << 20,
	UNPACKED_PIECE = 256 << 10,
	GREATEST_PACKING = 5000,
};

struct waiting_record {
	uint64_t time, serial;
	struct perf_record record;
	bool is_copy;
};

struct sorter {
	struct recording *recording;
	struct record_visitor visitor;
	VECTOR(struct waiting_record) waiting;
	size_t waiting_bytes;
	uint64_t serial, last_time, latest, latest_of_last_round;
	ZSTD_DStream *unpacker;
	struct buffer unpacked;
	uint64_t unpacked_total;
	bool is_damaged, has_trace;
};

static size_t memory_of(const struct waiting_record *waiting)
{
	return sizeof(*waiting) + (waiting->is_copy ? waiting->record.body.size : 0);
}

static void release(struct waiting_record *waiting)
{
	if (waiting->is_copy)
		free((void *)waiting->record.body.data);
}

static void sorter_deinit(struct sorter *sorter)
{
	vector_each(waiting, &sorter->waiting)
		release(waiting);
	vector_free(&sorter->waiting);
	ZSTD_freeDStream(sorter->unpacker);
	buffer_deinit(&sorter->unpacked);
}

static int earliest_first(const void *left, const void *right)
{
	const struct waiting_record *a = left, *b = right;
	return COMPARE(a->time, b->time) ?: COMPARE(a->serial, b->serial);
}

static struct error *hand_out(struct sorter *sorter, uint64_t latest, size_t least_count)
{
	vector_sort(&sorter->waiting, earliest_first);
	struct error *error = NULL;
	size_t done = 0;
	for (; done < sorter->waiting.count && !error; done++) {
		struct waiting_record *next = &sorter->waiting.items[done];
		if (next->time > latest && done >= least_count)
			break;
		error = sorter->visitor.visit(sorter->visitor.context, next->record,
					      origin_of_record(sorter->recording, next->record));
		sorter->waiting_bytes -= memory_of(next);
		release(next);
	}
	sorter->waiting.count -= done;
	if (done)
		memmove(sorter->waiting.items, sorter->waiting.items + done,
			sorter->waiting.count * sizeof(*sorter->waiting.items));
	return error;
}

static struct error *enqueue(struct sorter *sorter, struct perf_record record, bool must_copy_it)
{
	struct recorded_origin origin = origin_of_record(sorter->recording, record);
	sorter->last_time = origin.time ?: sorter->last_time;
	sorter->latest = MAX(sorter->latest, origin.time);
	if (must_copy_it && record.body.size)
		record.body.data = must_copy(record.body.data, record.body.size);
	sorter->waiting_bytes += memory_of(vector_push(
		&sorter->waiting, (struct waiting_record){sorter->last_time, sorter->serial++,
							  record, must_copy_it}));
	return sorter->waiting_bytes > MOST_WAITING_BYTES
		       ? hand_out(sorter, 0, sorter->waiting.count / 2)
		       : NULL;
}

/* A round reads the buffers in turn, so only what is older than all of the last one is complete. */
static struct error *end_round(struct sorter *sorter)
{
	uint64_t complete = sorter->latest_of_last_round;
	bool has_news = sorter->latest > complete;
	sorter->latest_of_last_round = sorter->latest;
	return has_news ? hand_out(sorter, complete, 0) : NULL;
}

static struct error *accept_plain(struct sorter *sorter, struct perf_record record,
				  bool is_unpacked)
{
	if (record.type == PERF_FILE_ROUND)
		return end_round(sorter);
	if (record.type < PERF_FILE_FIRST_TYPE)
		return enqueue(sorter, record, is_unpacked);
	recording_learn(sorter->recording, record);
	return NULL;
}

static struct error *accept_unpacked(struct sorter *sorter)
{
	struct cursor records = cursor_over(buffer_bytes(&sorter->unpacked));
	size_t whole = 0;
	for (struct perf_record record; record = take_perf_record(&records), !records.failed;) {
		whole = records.offset;
		TRY(accept_plain(sorter, record, true));
	}
	buffer_drop_front(&sorter->unpacked, whole);
	sorter->is_damaged |= sorter->unpacked.count > UINT16_MAX;
	return NULL;
}

/* All packed records are one zstd stream, and a record in it may straddle two of them. */
static struct error *unpack(struct sorter *sorter, struct bytes packed)
{
	const struct input *input = sorter->recording->transcript->input;
	sorter->unpacker = sorter->unpacker ?: ZSTD_createDStream();
	ZSTD_inBuffer from = {packed.data, packed.size};
	for (bool has_more = true; has_more && !sorter->is_damaged;) {
		vector_reserve(&sorter->unpacked, sorter->unpacked.count + UNPACKED_PIECE);
		ZSTD_outBuffer to = {sorter->unpacked.items + sorter->unpacked.count,
				     UNPACKED_PIECE};
		sorter->is_damaged =
			ZSTD_isError(ZSTD_decompressStream(sorter->unpacker, &to, &from));
		has_more = from.pos < from.size || to.pos == to.size;
		sorter->unpacked.count += to.pos;
		if ((sorter->unpacked_total += to.pos) / GREATEST_PACKING > input->bytes.size)
			return error_remedy(
				error_new("%s unpacks to over %d times its size", input->name,
					  GREATEST_PACKING),
				"if that is right, unpack it first: perf inject -i FILE "
				"-o NEW");
		TRY(accept_unpacked(sorter));
	}
	return NULL;
}

static struct error *accept(struct sorter *sorter, struct perf_record record, struct cursor *rest)
{
	struct cursor body = cursor_over(record.body);
	switch (record.type) {
	case PERF_FILE_COMPRESSED:
		return unpack(sorter, record.body);
	case PERF_FILE_COMPRESSED_WITH_SIZE:
		return unpack(sorter, take_bytes(&body, take_u64(&body)));
	/* These two give the size of what follows them. */
	case PERF_FILE_TRACING_DATA:
		take_bytes(rest, take_u32(&body));
		return NULL;
	case PERF_FILE_AUXILIARY_TRACE:
		sorter->has_trace = true;
		take_bytes(rest, take_u64(&body));
		return NULL;
	default:
		return accept_plain(sorter, record, false);
	}
}

struct error *recording_visit(struct recording *recording, struct record_visitor visitor)
{
	struct transcript *transcript = recording->transcript;
	AUTO(sorter) struct sorter sorter = {recording, visitor};
	struct cursor records = cursor_over(recording->data);
	while (cursor_left(&records) && !sorter.is_damaged) {
		struct perf_record record = take_perf_record(&records);
		if (!records.failed)
			TRY(accept(&sorter, record, &records));
	}
	const char *read = text_of_count(
		&transcript->arena,
		records.offset + (records.bytes.data
					  ? records.bytes.data - transcript->input->bytes.data
					  : 0));
	if (recording->is_unfinished)
		transcript_note(transcript,
				"perf did not finish this file, as when it is killed, so "
				"the last samples may be missing.");
	else if (records.failed || sorter.is_damaged || sorter.unpacked.count ||
		 recording->lacks_end)
		transcript_note(transcript,
				"The file is cut off or damaged: only the samples in its first %s "
				"bytes were read.",
				read);
	if (sorter.has_trace)
		transcript_note(transcript,
				"Its trace of Intel PT, Arm SPE or the like was not read; "
				"'perf inject --itrace' turns one into samples.");
	return hand_out(&sorter, UINT64_MAX, 0);
}
