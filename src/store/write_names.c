#include "store/chunk.h"
#include "store/columns.h"
#include "store/write.h"

/* Processes may bring new ones without end. Readers take two rows that are alike for one. */
enum {
	MOST_REMEMBERED_FUNCTIONS = 1 << 17
};

static uint32_t intern_file(struct store *store, const char *path)
{
	if (!path)
		return 0;
	bool added;
	uint32_t id = interner_add(&store->files, bytes_of_text(path), &added);
	if (added)
		database_run(store, "INSERT INTO source_file (id, path) VALUES (?, ?)",
			     SQL_VALUES(sql_integer(id), sql_text(path)));
	return id;
}

static uint32_t intern_function(struct store *store, object_id object,
				const struct function_description *function)
{
	uint32_t file = intern_file(store, function->file);
	AUTO(buffer) struct buffer key = {0};
	put_uleb(&key, pack_pair(object, file));
	put_uleb(&key, function->line);
	put_cstr(&key, function->name);
	put_cstr(&key, function->symbol);
	if (store->functions.keys.count == MOST_REMEMBERED_FUNCTIONS) {
		store->functions_before += MOST_REMEMBERED_FUNCTIONS;
		interner_deinit(&store->functions);
	}
	bool added;
	uint32_t id = store->functions_before +
		      interner_add(&store->functions, buffer_bytes(&key), &added);
	if (added)
		database_run(store, "INSERT INTO function VALUES (?, ?, ?, ?, ?, ?)",
			     SQL_VALUES(sql_integer(id), sql_integer(object),
					sql_text(function->name), sql_text(function->symbol),
					sql_optional(file), sql_optional(function->line)));
	return id;
}

void store_put_symbol_status(struct store *store, object_id object, struct symbol_status status)
{
	database_run(store, "UPDATE object SET symbols = ?, symbols_problem = ? WHERE id = ?",
		     SQL_VALUES(sql_integer(status.level), sql_text(status.problem),
				sql_integer(object)));
}

void store_put_names(struct store *store, object_id object, const struct named_frame *frame)
{
	for (size_t depth = 0; depth < frame->depth; depth++) {
		const struct location *location = &frame->locations[depth];
		uint32_t function =
			intern_function(store, location->object ?: object, &location->function);
		uint32_t file = intern_file(store, location->file);
		database_run(store, "INSERT INTO location VALUES (?, ?, ?, ?, ?)",
			     SQL_VALUES(sql_integer(frame->frame), sql_integer(depth),
					sql_integer(function), sql_optional(file),
					sql_optional(location->line)));
	}
}

static void put_range(struct store *store, struct chunk_writer *writer,
		      const struct code_range *range)
{
	put_uleb(&writer->columns[CODE_START], range->start.v);
	put_uleb(&writer->columns[CODE_SIZE], range->code.size);
	put_bytes(&writer->columns[CODE_BYTES], range->code);
	put_uleb(&writer->columns[CODE_FUNCTION_BEFORE], range->start.v - range->function.start.v);
	put_uleb(&writer->columns[CODE_FUNCTION_AFTER],
		 range->function.end.v - range->start.v - range->code.size);
	put_uleb(&writer->columns[CODE_ISA], range->isa);
	put_uleb(&writer->columns[CODE_LINE_COUNT], range->line_count);
	struct line_run previous = {0};
	for (size_t i = 0; i < range->line_count; i++) {
		const struct line_run *run = &range->lines[i];
		put_uleb(&writer->columns[CODE_LINE_OFFSET], run->offset - previous.offset);
		chunk_put_difference(writer, CODE_LINE_NUMBER, run->line, previous.line);
		put_uleb(&writer->columns[CODE_LINE_FILE], intern_file(store, run->file));
		previous = *run;
	}
	put_uleb(&writer->columns[CODE_TARGET_COUNT], range->target_count);
	for (size_t i = 0; i < range->target_count; i++) {
		put_uleb(&writer->columns[CODE_TARGET_OFFSET],
			 range->targets[i].offset - (i ? range->targets[i - 1].offset : 0));
		put_cstr(&writer->columns[CODE_TARGET_NAME], range->targets[i].name);
	}
}

void store_put_code(struct store *store, object_id object, const struct code_range *ranges,
		    size_t count)
{
	if (!count)
		return;
	struct chunk_writer writer = {0};
	for (size_t i = 0; i < count; i++)
		put_range(store, &writer, &ranges[i]);
	AUTO(buffer) struct buffer chunk = {0};
	chunk_finish(store, &writer, count, &chunk);
	database_run(store, "INSERT INTO code_chunk VALUES (?, ?)",
		     SQL_VALUES(sql_integer(object), sql_blob(buffer_bytes(&chunk))));
}

void store_put_source(struct store *store, const struct source_text *source)
{
	uint32_t id = intern_file(store, source->path);
	AUTO(buffer) struct buffer text = {0};
	chunk_compress(store, source->text, &text);
	database_run(store,
		     "UPDATE source_file SET text = ?1, found_at = ?2, newer_than_code = ?3 WHERE "
		     "id = ?4 AND (text IS NULL OR newer_than_code > ?3)",
		     SQL_VALUES(sql_blob(buffer_bytes(&text)), sql_text(source->found_at),
				sql_integer(source->newer_than_code), sql_integer(id)));
}

void store_forget_names_and_code(struct store *store, object_id object)
{
	const struct sql_value *values = SQL_VALUES(sql_integer(object));
	database_run(store,
		     "DELETE FROM location WHERE frame IN (SELECT id FROM frame WHERE object = ?)",
		     values);
	database_run(store, "DELETE FROM function WHERE object = ?", values);
	database_run(store, "DELETE FROM code_chunk WHERE object = ?", values);
}
