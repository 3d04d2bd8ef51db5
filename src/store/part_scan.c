#include <pthread.h>

#include "base/parallel.h"
#include "store/chunk.h"
#include "store/columns.h"
#include "store/part.h"

enum {
	BATCH = 256 /* events; they stay in the nearest cache */
};

/* `last` is the event before them, and moves on. */
static bool decode_batch(const struct part *part, struct chunk_reader *chunk, size_t count,
			 struct event *last, struct event *events)
{
	uint64_t values[EVENT_LEAD + 1][BATCH];
	for (size_t column = 0; column < ARRAY_SIZE(values); column++) {
		if (column == EVENT_TIME || column == EVENT_VALUE || column == EVENT_STACK)
			chunk_take_differences(chunk, column, count, values[column]);
		else
			chunk_take_unsigned(chunk, column, count, values[column]);
	}
	struct event event = *last;
	for (size_t i = 0; i < count; events[i++] = event) {
		event.time += values[EVENT_TIME][i];
		event.series = values[EVENT_SERIES][i];
		event.value += values[EVENT_VALUE][i] + values[EVENT_DURATION][i] - event.duration;
		event.thread = values[EVENT_THREAD][i];
		event.stack += values[EVENT_STACK][i];
		event.cpu = values[EVENT_CPU][i];
		event.duration = values[EVENT_DURATION][i];
		event.subject = values[EVENT_SUBJECT][i];
		event.flags = values[EVENT_FLAGS][i];
		event.peer = values[EVENT_PEER][i];
		event.peer_stack = values[EVENT_PEER_STACK][i];
		event.delay = values[EVENT_DELAY][i];
		event.lead = values[EVENT_LEAD][i];
		if (!part_has(&part->series, event.series) ||
		    MAX(event.thread, event.peer) >= part->threads.count ||
		    MAX(event.stack, event.peer_stack) >= part->stacks.count ||
		    event.subject >= part->subjects.count)
			return false;
	}
	*last = event;
	return chunk_is_sound(chunk);
}

static bool decode_events(const struct part *part, struct chunk_reader *chunk,
			  struct event_sink sink)
{
	struct event last = {0}, events[BATCH];
	for (uint64_t done = 0; done < chunk->rows; done += BATCH) {
		size_t count = MIN(chunk->rows - done, (uint64_t)BATCH);
		if (!decode_batch(part, chunk, count, &last, events))
			return false;
		sink.accept(sink.context, events, count);
	}
	return true;
}

struct shared_scan {
	const struct part *part;
	const struct event_sink *sinks;
	pthread_mutex_t store_lock;
	size_t share_count;
	VECTOR(uint64_t) chunks; /* their rows */
	_Atomic bool is_damaged;
};

static struct bytes fetch_chunk(struct shared_scan *scan, size_t index, struct buffer *compressed)
{
	compressed->count = 0;
	pthread_mutex_lock(&scan->store_lock);
	database_each(row, scan->part->store, "SELECT data FROM event_chunk WHERE rowid = ?",
		      SQL_VALUES(sql_integer(scan->chunks.items[index])))
		put_bytes(compressed, row_blob(row, 0));
	pthread_mutex_unlock(&scan->store_lock);
	return buffer_bytes(compressed);
}

static void scan_share(void *context, size_t share)
{
	struct shared_scan *scan = context;
	AUTO(chunk_reader) struct chunk_reader chunk = {0};
	AUTO(buffer) struct buffer compressed = {0};
	size_t end = scan->chunks.count * (share + 1) / scan->share_count;
	for (size_t i = scan->chunks.count * share / scan->share_count; i < end; i++)
		if (!chunk_open_events(&chunk, fetch_chunk(scan, i, &compressed)) ||
		    !decode_events(scan->part, &chunk, scan->sinks[share]))
			scan->is_damaged = true;
}

struct error *part_scan_events_in_shares(const struct part *part, const struct event_sink *sinks,
					 size_t count)
{
	struct shared_scan scan = {part, sinks, PTHREAD_MUTEX_INITIALIZER};
	database_each(row, part->store, "SELECT rowid FROM event_chunk ORDER BY rowid", NULL)
		vector_push(&scan.chunks, row_integer(row, 0));
	scan.share_count = MIN(count, scan.chunks.count);
	parallel_each(scan.share_count, scan_share, &scan);
	vector_free(&scan.chunks);
	if (scan.is_damaged)
		database_is_damaged(part->store, "a chunk of its samples is unreadable");
	return database_take_error(part->store);
}

struct error *part_scan_events(const struct part *part, struct event_sink sink)
{
	return part_scan_events_in_shares(part, &sink, 1);
}

static bool decode_lines(const struct part *part, struct chunk_reader *chunk, struct arena *arena,
			 struct code_range *range)
{
	range->line_count = chunk_unsigned(chunk, CODE_LINE_COUNT);
	if (range->line_count > range->code.size)
		return false;
	struct line_run *lines = ARENA_NEW(arena, struct line_run, range->line_count), run = {0};
	for (size_t i = 0; i < range->line_count; lines[i++] = run) {
		run.offset += chunk_unsigned(chunk, CODE_LINE_OFFSET);
		run.line += chunk_difference(chunk, CODE_LINE_NUMBER);
		uint64_t file = chunk_unsigned(chunk, CODE_LINE_FILE);
		if (file >= part->files.count)
			return false;
		run.file = part->files.items[file].source.path;
	}
	range->lines = lines;
	return true;
}

static bool decode_targets(struct chunk_reader *chunk, struct arena *arena,
			   struct code_range *range)
{
	range->target_count = chunk_unsigned(chunk, CODE_TARGET_COUNT);
	if (range->target_count > range->code.size)
		return false;
	struct branch_target *targets = ARENA_NEW(arena, struct branch_target, range->target_count),
			     target = {0};
	for (size_t i = 0; i < range->target_count; targets[i++] = target) {
		target.offset += chunk_unsigned(chunk, CODE_TARGET_OFFSET);
		target.name = arena_strdup(arena, take_cstr(&chunk->columns[CODE_TARGET_NAME]));
	}
	range->targets = targets;
	return true;
}

static int by_start(const void *left, const void *right)
{
	const struct code_range *a = left, *b = right;
	return COMPARE(a->start.v, b->start.v) ?: COMPARE(b->code.size, a->code.size);
}

/* Blocks that were saved before their whole function was. */
static void drop_covered(code_range_list *ranges)
{
	size_t kept = 0;
	uint64_t covered = 0;
	vector_each(range, ranges) {
		if (range->start.v + range->code.size > covered) {
			covered = range->start.v + range->code.size;
			ranges->items[kept++] = *range;
		}
	}
	ranges->count = kept;
}

struct error *part_read_code(const struct part *part, object_id object, struct arena *arena,
			     code_range_list *ranges)
{
	AUTO(chunk_reader) struct chunk_reader chunk = {0};
	database_each(row, part->store, "SELECT data FROM code_chunk WHERE object = ?",
		      SQL_VALUES(sql_integer(object))) {
		bool is_sound = chunk_open(&chunk, row_blob(row, 0));
		for (uint64_t i = 0; is_sound && i < chunk.rows; i++) {
			struct code_range range = {.start = {chunk_unsigned(&chunk, CODE_START)}};
			range.code = arena_copy_bytes(
				arena, take_bytes(&chunk.columns[CODE_BYTES],
						  chunk_unsigned(&chunk, CODE_SIZE)));
			range.function.start.v =
				range.start.v - chunk_unsigned(&chunk, CODE_FUNCTION_BEFORE);
			range.function.end.v = range.start.v + range.code.size +
					       chunk_unsigned(&chunk, CODE_FUNCTION_AFTER);
			range.isa = MIN(chunk_unsigned(&chunk, CODE_ISA), (uint64_t)ISA_OTHER);
			is_sound = decode_lines(part, &chunk, arena, &range) &&
				   decode_targets(&chunk, arena, &range);
			vector_push(ranges, range);
		}
		if (!is_sound || !chunk_is_sound(&chunk))
			database_is_damaged(part->store, "a chunk of its saved code is unreadable");
	}
	vector_sort(ranges, by_start);
	drop_covered(ranges);
	return database_take_error(part->store);
}

struct error *part_read_source(const struct part *part, uint32_t file, struct buffer *text)
{
	database_each(row, part->store,
		      "SELECT text FROM source_file WHERE id = ? AND text IS NOT NULL",
		      SQL_VALUES(sql_integer(file)))
		if (!chunk_decompress(row_blob(row, 0), text))
			database_is_damaged(part->store,
					    "the saved text of a source file is unreadable");
	return database_take_error(part->store);
}
