#include "store/schema.h"

#include <inttypes.h>

#include "store/checksum.h"

enum {
	APPLICATION_ID = 0x6174746e /* "attn" */
};

static const char tables[] =
	"CREATE TABLE fact (key TEXT PRIMARY KEY, value) WITHOUT ROWID;"
	"CREATE TABLE process (id INTEGER PRIMARY KEY, pid, parent_pid, name, start_time,"
	" runtime, runtime_problem);"
	"CREATE TABLE thread (id INTEGER PRIMARY KEY, process, tid, name, start_time, end_time,"
	" creator, role);"
	"CREATE TABLE object (id INTEGER PRIMARY KEY, kind, path, function, problem, build_id,"
	" size, modified, symbols, symbols_problem, owner, tier, flags, assembly, token, start,"
	" il_map);"
	"CREATE TABLE frame (id INTEGER PRIMARY KEY, object, address);"
	"CREATE TABLE source_file (id INTEGER PRIMARY KEY, path, text, found_at, newer_than_code);"
	"CREATE TABLE function (id INTEGER PRIMARY KEY, object, name, symbol, source_file, line);"
	"CREATE TABLE location (frame, depth, function, source_file, line,"
	" PRIMARY KEY (frame, depth)) WITHOUT ROWID;"
	"CREATE TABLE series (id INTEGER PRIMARY KEY, shape, key, title, unit, flags, problem,"
	" time_enabled, time_counted, throttles);"
	"CREATE TABLE subject (id INTEGER PRIMARY KEY, kind, name, sync_kind, variable, identity,"
	" type);"
	"CREATE TABLE code_chunk (object, data);"
	"CREATE TABLE stack_chunk (first_id INTEGER PRIMARY KEY, data);"
	"CREATE TABLE event_chunk (first_time, last_time, count, data);";

void schema_create(struct store *store)
{
	/* Small pages, since most tables of a short run hold a few rows. */
	AUTO_FREE char *script =
		must_format("PRAGMA page_size = 1024; BEGIN; PRAGMA application_id = %d;"
			    "PRAGMA user_version = %d; %s COMMIT;",
			    APPLICATION_ID, FORMAT_VERSION, tables);
	int code = sqlite3_exec(store->database, script, NULL, NULL, NULL);
	if (code != SQLITE_OK)
		database_fail(store, code);
}

void schema_check_version(struct store *store)
{
	uint64_t application = database_number(store, "PRAGMA application_id");
	uint64_t version = database_number(store, "PRAGMA user_version");
	if (application != APPLICATION_ID || !version)
		database_is_damaged(store, "it does not start as attune's results do");
	if (!store->error && version > FORMAT_VERSION)
		store->error =
			error_remedy(error_new("'%s' is from a newer attune: it has format %" PRIu64
					       ", and this version reads up to %d",
					       store->path, version, FORMAT_VERSION),
				     "upgrade attune to open it");
}

void schema_check(struct store *store)
{
	schema_check_version(store);
	database_each(row, store, "PRAGMA quick_check(1)", NULL)
		if (!bytes_equal(row_blob(row, 0), BYTES_LITERAL("ok")))
			database_is_damaged(store, "its tables fail SQLite's check");
	checksum_verify(store);
}
