#include <pthread.h>

#include "base/parallel.h"
#include "store/chunk.h"
#include "store/part.h"

static bool are_within(const uint64_t *ids, size_t count, uint64_t least, uint64_t end)
{
	bool is_any_outside = false;
	for (size_t i = 0; i < count; i++)
		is_any_outside |= ids[i] - least >= end - least;
	return !is_any_outside;
}

/* `last` is the event before them, and moves on. The columns that the chunk lacks are left alone.
 */
static bool decode_batch(const struct part *part, struct chunk_reader *chunk, struct event *last,
			 struct event_columns *batch)
{
	__auto_type columns = batch->columns;
	const size_t count = batch->count;
	for (size_t column = 0; column < ARRAY_SIZE(batch->columns); column++) {
		if (column == EVENT_TIME || column == EVENT_VALUE || column == EVENT_STACK)
			chunk_take_differences(chunk, column, count, columns[column]);
		else if (chunk->columns[column].bytes.size)
			chunk_take_unsigned(chunk, column, count, columns[column]);
	}
	uint64_t time = last->time, beyond_duration = last->value - last->duration;
	stack_id stack = last->stack;
	for (size_t i = 0; i < count; i++) {
		columns[EVENT_TIME][i] = time += columns[EVENT_TIME][i];
		beyond_duration += columns[EVENT_VALUE][i];
		columns[EVENT_VALUE][i] = beyond_duration + columns[EVENT_DURATION][i];
		columns[EVENT_STACK][i] = stack += columns[EVENT_STACK][i];
	}
	*last = event_in_batch(batch, count - 1);
	const size_t id_ends[ARRAY_SIZE(batch->columns)] = {[EVENT_THREAD] = part->threads.count,
							    [EVENT_PEER] = part->threads.count,
							    [EVENT_STACK] = part->stacks.count,
							    [EVENT_PEER_STACK] = part->stacks.count,
							    [EVENT_SUBJECT] = part->subjects.count};
	for (size_t column = 0; column < ARRAY_SIZE(id_ends); column++)
		if (id_ends[column] && chunk->columns[column].bytes.size &&
		    !are_within(columns[column], count, 0, id_ends[column]))
			return false;
	return are_within(columns[EVENT_SERIES], count, 1, part->series.count) &&
	       chunk_is_sound(chunk);
}

static bool decode_events(const struct part *part, struct chunk_reader *chunk,
			  struct event_sink sink)
{
	struct event last = {0};
	struct event_columns batch = {0};
	for (uint64_t done = 0; done < chunk->rows; done += batch.count) {
		batch.count = MIN(chunk->rows - done, (uint64_t)EVENTS_PER_BATCH);
		if (!decode_batch(part, chunk, &last, &batch))
			return false;
		sink.accept(sink.context, &batch);
	}
	return true;
}

static bool count_instants(const struct part *part, struct chunk_reader *chunk, size_t *counts)
{
	uint64_t series[EVENTS_PER_BATCH], threads[EVENTS_PER_BATCH], durations[EVENTS_PER_BATCH];
	for (uint64_t done = 0; done < chunk->rows; done += EVENTS_PER_BATCH) {
		size_t count = MIN(chunk->rows - done, (uint64_t)EVENTS_PER_BATCH);
		chunk_take_unsigned(chunk, EVENT_SERIES, count, series);
		chunk_take_unsigned(chunk, EVENT_THREAD, count, threads);
		chunk_take_unsigned(chunk, EVENT_DURATION, count, durations);
		for (size_t i = 0; i < count; i++) {
			if (series[i] >= part->series.count || threads[i] >= part->threads.count)
				return false;
			counts[series[i] * part->threads.count + threads[i]] += !durations[i];
		}
	}
	return chunk_is_sound(chunk);
}

/* It has either sinks or counts, one for each share. */
struct shared_scan {
	const struct part *part;
	const struct event_sink *sinks;
	size_t *const *counts;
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
		    !(scan->sinks ? decode_events(scan->part, &chunk, scan->sinks[share])
				  : count_instants(scan->part, &chunk, scan->counts[share])))
			scan->is_damaged = true;
}

static struct error *scan_in_shares(const struct part *part, const struct event_sink *sinks,
				    size_t *const *counts, size_t count)
{
	struct shared_scan scan = {part, sinks, counts, PTHREAD_MUTEX_INITIALIZER};
	database_each(row, part->store, "SELECT rowid FROM event_chunk ORDER BY rowid", NULL)
		vector_push(&scan.chunks, row_integer(row, 0));
	scan.share_count = MIN(count, scan.chunks.count);
	parallel_each(scan.share_count, scan_share, &scan);
	vector_free(&scan.chunks);
	if (scan.is_damaged)
		database_is_damaged(part->store, "a chunk of its samples is unreadable");
	return database_take_error(part->store);
}

struct error *part_scan_events_in_shares(const struct part *part, const struct event_sink *sinks,
					 size_t count)
{
	return scan_in_shares(part, sinks, NULL, count);
}

struct error *part_count_instants(const struct part *part, size_t *const *counts, size_t count)
{
	return scan_in_shares(part, NULL, counts, count);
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
