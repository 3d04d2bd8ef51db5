#include "store/checksum.h"

#include <zlib.h>

/* What is compressed has a checksum of its own. */
static const char *const tables[] = {
	"SELECT key, value FROM fact WHERE key != 'checksum'",
	"SELECT * FROM process",
	"SELECT * FROM thread",
	"SELECT * FROM object",
	"SELECT * FROM frame",
	"SELECT id, path, length(text), found_at, newer_than_code FROM source_file",
	"SELECT * FROM function",
	"SELECT * FROM location",
	"SELECT * FROM series",
	"SELECT * FROM subject",
	"SELECT object, length(data) FROM code_chunk",
	"SELECT first_id, length(data) FROM stack_chunk",
	"SELECT first_time, last_time, count, length(data) FROM event_chunk",
};

static uint32_t checksum_of_row(sqlite3_stmt *row, struct buffer *plain)
{
	plain->count = 0;
	for (int i = 0, count = sqlite3_column_count(row); i < count; i++) {
		int type = sqlite3_column_type(row, i);
		put_u8(plain, type);
		if (type == SQLITE_INTEGER)
			put_uleb(plain, row_integer(row, i));
		else if (type != SQLITE_NULL)
			put_counted(plain, row_blob(row, i));
	}
	return crc32_z(0, plain->items, plain->count);
}

/* A sum, since an index that a user adds may change the order of the rows. */
static uint64_t checksum_of_tables(struct store *store)
{
	AUTO(buffer) struct buffer plain = {0};
	uint64_t sum = 0;
	array_each(table, tables)
		database_each(row, store, *table, NULL)
			sum += checksum_of_row(row, &plain);
	return sum;
}

void checksum_write(struct store *store)
{
	database_run(store, "REPLACE INTO fact VALUES ('checksum', ?)",
		     SQL_VALUES(sql_integer(checksum_of_tables(store))));
}

void checksum_remove(struct store *store)
{
	database_run(store, "DELETE FROM fact WHERE key = 'checksum'", NULL);
}

void checksum_verify(struct store *store)
{
	uint64_t stored = database_number(store, "SELECT value FROM fact WHERE key = 'checksum'");
	if (!stored || stored == checksum_of_tables(store) || store->error)
		return;
	store->error = error_remedy(
		error_new("'%s' is damaged: its tables have changed since they were written",
			  store->path),
		"if it is a copy, copy it again; if you changed it yourself, also run: "
		"DELETE FROM fact WHERE key = 'checksum'");
}
