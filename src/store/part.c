#include "store/part.h"

#include "store/chunk.h"
#include "store/columns.h"

static void require(struct part *part, bool is_sound, const char *table)
{
	if (!is_sound)
		database_is_damaged(part->store,
				    arena_format(&part->arena,
						 "its table '%s' has a missing or impossible row",
						 table));
}

static void load_facts(struct part *part)
{
	database_each(row, part->store, "SELECT key, value FROM fact", NULL) {
		struct fact fact = {.key = row_text(row, 0, &part->arena)};
		if (sqlite3_column_type(row, 1) == SQLITE_TEXT)
			fact.text = row_text(row, 1, &part->arena);
		else
			fact.number = row_integer(row, 1);
		enum fact_key key = fact_key_named(fact.key);
		if (key < FACT_COUNT)
			part->facts[key] = fact;
	}
}

static void load_tasks(struct part *part)
{
	database_each(row, part->store,
		      "SELECT id, pid, parent_pid, name, start_time, runtime, runtime_problem "
		      "FROM process ORDER BY id",
		      NULL) {
		require(part, row_integer(row, 0) == part->processes.count, "process");
		vector_push(&part->processes,
			    (struct process){row_integer(row, 0), row_integer(row, 1),
					     row_integer(row, 2), row_text(row, 3, &part->arena),
					     row_integer(row, 4), row_text(row, 5, &part->arena),
					     row_text(row, 6, &part->arena)});
	}
	database_each(row, part->store,
		      "SELECT id, process, tid, name, start_time, end_time, creator, role FROM "
		      "thread ORDER BY id",
		      NULL) {
		struct thread thread = {row_integer(row, 0), row_integer(row, 1),
					row_integer(row, 2), row_text(row, 3, &part->arena),
					row_integer(row, 4), row_integer(row, 5),
					row_integer(row, 6), row_integer(row, 7)};
		require(part,
			thread.id == part->threads.count && thread.role < THREAD_ROLE_END &&
				part_has(&part->processes, thread.process),
			"thread");
		vector_push(&part->threads, thread);
	}
	vector_each(thread, &part->threads)
		require(part, thread->creator < part->threads.count, "thread");
}

static void load_objects(struct part *part)
{
	struct arena *arena = &part->arena;
	database_each(
		row, part->store,
		"SELECT id, kind, path, function, problem, build_id, size, modified, "
		"symbols, symbols_problem, owner, tier, flags, assembly, token, start, il_map "
		"FROM object ORDER BY id",
		NULL) {
		struct code_object object = {
			.id = row_integer(row, 0),
			.kind = row_integer(row, 1),
			.path = row_text(row, 2, arena),
			.function = row_text(row, 3, arena),
			.problem = row_text(row, 4, arena),
			.build_id = arena_copy_bytes(arena, row_blob(row, 5)),
			.stamp = {row_integer(row, 6), row_integer(row, 7)},
			.owner = row_integer(row, 10),
			.tier = row_text(row, 11, arena),
			.flags = row_integer(row, 12),
			.assembly = row_integer(row, 13),
			.token = row_integer(row, 14),
			.start = {row_integer(row, 15)},
			.il_map = arena_copy_bytes(arena, row_blob(row, 16)),
		};
		require(part,
			object.id == part->objects.count && code_object_is_sound(&object) &&
				row_integer(row, 8) < SYMBOL_LEVEL_END,
			"object");
		vector_push(&part->objects,
			    (struct stored_object){object,
						   {row_integer(row, 8), row_text(row, 9, arena)}});
	}
	vector_each(object, &part->objects)
		require(part,
			!object->record.assembly ||
				(part_has(&part->objects, object->record.assembly) &&
				 !part->objects.items[object->record.assembly].record.assembly),
			"object");
	database_each(row, part->store, "SELECT id, object, address FROM frame ORDER BY id", NULL) {
		struct frame frame = {row_integer(row, 1), {row_integer(row, 2)}};
		require(part,
			row_integer(row, 0) == part->frames.count &&
				part_has(&part->objects, frame.object),
			"frame");
		vector_push(&part->frames, (struct stored_frame){frame});
	}
}

static void load_files(struct part *part)
{
	database_each(row, part->store,
		      "SELECT id, path, found_at, newer_than_code, typeof(text) = 'blob' FROM "
		      "source_file ORDER BY id",
		      NULL) {
		struct source_text source = {.path = row_text(row, 1, &part->arena),
					     .found_at = row_text(row, 2, &part->arena),
					     .newer_than_code = row_integer(row, 3)};
		require(part, row_integer(row, 0) == part->files.count && source.path,
			"source_file");
		vector_push(&part->files, (struct stored_file){source, row_integer(row, 4)});
	}
}

/* Stored ids have gaps where `attune resolve` has replaced names, so functions are renumbered. */
static void load_functions(struct part *part, struct map *function_by_stored_id)
{
	database_each(row, part->store,
		      "SELECT id, object, name, symbol, source_file, line FROM function", NULL) {
		uint64_t file = row_integer(row, 4);
		struct stored_function function = {
			row_integer(row, 1),
			{
				.name = row_text(row, 2, &part->arena),
				.symbol = row_text(row, 3, &part->arena),
				.file = part_has(&part->files, file)
						? part->files.items[file].source.path
						: NULL,
				.line = row_integer(row, 5),
			}};
		require(part,
			part_has(&part->objects, function.object) && function.description.name &&
				file < part->files.count,
			"function");
		map_put(function_by_stored_id, row_integer(row, 0), part->functions.count);
		vector_push(&part->functions, function);
	}
}

static void load_locations(struct part *part)
{
	AUTO(map) struct map function_by_stored_id = {0};
	load_functions(part, &function_by_stored_id);
	database_each(
		row, part->store,
		"SELECT frame, function, source_file, line FROM location ORDER BY frame, depth",
		NULL) {
		uint64_t id = row_integer(row, 0);
		struct stored_location location = {
			map_get(&function_by_stored_id, row_integer(row, 1)), row_integer(row, 2),
			row_integer(row, 3)};
		require(part,
			part_has(&part->frames, id) && location.function &&
				location.file < part->files.count,
			"location");
		struct stored_frame *frame = &part->frames.items[id < part->frames.count ? id : 0];
		if (!frame->depth++)
			frame->first_location = part->locations.count;
		vector_push(&part->locations, location);
	}
}

static void load_stacks(struct part *part)
{
	AUTO(chunk_reader) struct chunk_reader chunk = {0};
	database_each(row, part->store, "SELECT first_id, data FROM stack_chunk ORDER BY first_id",
		      NULL) {
		bool is_sound = row_integer(row, 0) == part->stacks.count &&
				chunk_open(&chunk, row_blob(row, 1));
		frame_id frame = 0;
		for (uint64_t i = 0; is_sound && i < chunk.rows; i++) {
			uint64_t distance = chunk_unsigned(&chunk, STACK_CALLERS);
			frame += chunk_difference(&chunk, STACK_FRAME);
			is_sound = distance > 0 && distance <= part->stacks.count &&
				   part_has(&part->frames, frame);
			vector_push(&part->stacks,
				    (struct stack){part->stacks.count - distance, frame});
		}
		require(part, is_sound && chunk_is_sound(&chunk), "stack_chunk");
	}
}

static void load_series(struct part *part)
{
	struct arena *arena = &part->arena;
	database_each(row, part->store,
		      "SELECT id, shape, key, title, unit, flags, problem, time_enabled, "
		      "time_counted, throttles FROM series ORDER BY id",
		      NULL) {
		struct series series = {row_integer(row, 0),	 row_integer(row, 1),
					row_text(row, 2, arena), row_text(row, 3, arena),
					row_text(row, 4, arena), row_integer(row, 5),
					row_text(row, 6, arena), row_integer(row, 7),
					row_integer(row, 8),	 row_integer(row, 9)};
		require(part, series.id == part->series.count && series_is_sound(&series),
			"series");
		vector_push(&part->series, series);
	}
	database_each(row, part->store,
		      "SELECT id, kind, name, sync_kind, variable, identity, type FROM subject "
		      "ORDER BY id",
		      NULL) {
		struct subject subject = {row_integer(row, 0),	   row_text(row, 1, arena),
					  row_text(row, 2, arena), row_integer(row, 3),
					  row_integer(row, 4),	   row_integer(row, 5),
					  row_text(row, 6, arena)};
		require(part,
			subject.id == part->subjects.count && subject_is_sound(&subject) &&
				subject.variable < part->frames.count,
			"subject");
		vector_push(&part->subjects, subject);
	}
}

/* clang-format off */
#define EACH_LIST(X) \
	X(processes) X(threads) X(objects) X(files) X(functions) \
	X(locations) X(frames) X(stacks) X(series) X(subjects)
/* clang-format on */

struct error *part_load(struct part *part, struct store *store)
{
	*part = (struct part){.store = store};
#define X(list) vector_extend_to(&part->list, 1);
	EACH_LIST(X)
#undef X
	load_facts(part);
	load_tasks(part);
	load_objects(part);
	load_files(part);
	load_locations(part);
	load_stacks(part);
	load_series(part);
	return database_take_error(store);
}

struct error *part_load_facts(struct part *part, const char *path)
{
	AUTO(store_pointer) struct store *store = store_open_briefly(path);
	*part = (struct part){.store = store};
	load_facts(part);
	part->store = NULL;
	return database_take_error(store);
}

void part_deinit(struct part *part)
{
#define X(list) vector_free(&part->list);
	EACH_LIST(X)
#undef X
	arena_deinit(&part->arena);
}

struct error *store_has_unnamed_frames(struct store *store, bool *found)
{
	*found = database_number(store, "SELECT (SELECT count(*) FROM frame) != (SELECT count(*) "
					"FROM location WHERE depth = 0)");
	return database_take_error(store);
}

struct error *part_check_names(struct part *part)
{
	for (frame_id id = 1; id < part->frames.count; id++)
		require(part, part->frames.items[id].depth, "location");
	return database_take_error(part->store);
}
