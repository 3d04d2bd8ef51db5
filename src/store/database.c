#include "store/database.h"

#include <errno.h>

void database_is_damaged(struct store *store, const char *what)
{
	if (!store->error)
		store->error = error_remedy(
			error_new("'%s' is damaged: %s", store->path, what),
			"if it is a copy, copy it again; otherwise collect a new result");
}

static struct error *explain(const struct store *store, int code)
{
	int system_code = sqlite3_system_errno(store->database);
	bool is_system_failure = system_code && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN);
	if (code == SQLITE_FULL ||
	    (is_system_failure &&
	     (system_code == ENOSPC || system_code == EDQUOT || system_code == EFBIG)))
		return error_remedy(error_os(code == SQLITE_FULL ? ENOSPC : system_code,
					     "cannot write '%s'", store->path),
				    "make room, or put the result on another disk with -r DIR");
	if (code == SQLITE_BUSY)
		return error_remedy(error_new("'%s' is locked by another program", store->path),
				    "close that program, or wait for it, and try again");
	if (code == SQLITE_READONLY)
		return error_remedy(error_new("cannot change '%s': it is read-only", store->path),
				    "copy the result to a folder of your own, and use the copy");
	return error_remedy(
		error_new("cannot use '%s': %s", store->path,
			  is_system_failure ? strerror(system_code) : sqlite3_errstr(code)),
		code == SQLITE_IOERR
			? "make room within your quota and ulimit -f, or use another disk"
			: "check the file's permissions and its disk");
}

void database_fail(struct store *store, int code)
{
	code &= 0xff;
	/* Our statements are sound, so a plain error means that a table is not as we made it. */
	if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
	    code == SQLITE_CONSTRAINT)
		database_is_damaged(store, code == SQLITE_ERROR ? sqlite3_errmsg(store->database)
								: sqlite3_errstr(code));
	else if (!store->error)
		store->error = explain(store, code);
}

struct error *database_take_error(struct store *store)
{
	struct error *error = store->error;
	store->error = NULL;
	return error;
}

static int bind_value(sqlite3_stmt *statement, int index, const struct sql_value *value)
{
	switch (value->type) {
	case SQLITE_INTEGER:
		return sqlite3_bind_int64(statement, index, (int64_t)value->integer);
	case SQLITE_TEXT:
		return sqlite3_bind_text64(statement, index, (const char *)value->bytes.data,
					   value->bytes.size, SQLITE_STATIC, SQLITE_UTF8);
	case SQLITE_BLOB:
		return sqlite3_bind_blob64(statement, index, value->bytes.data, value->bytes.size,
					   SQLITE_STATIC);
	default:
		return sqlite3_bind_null(statement, index);
	}
}

sqlite3_stmt *database_query(struct store *store, const char *sql, const struct sql_value *values)
{
	if (store->error)
		return NULL;
	sqlite3_stmt *statement = map_get_pointer(&store->statement_by_sql, (uintptr_t)sql);
	int code = SQLITE_OK;
	if (!statement &&
	    (code = sqlite3_prepare_v2(store->database, sql, -1, &statement, NULL)) == SQLITE_OK)
		map_put_pointer(&store->statement_by_sql, (uintptr_t)sql, statement);
	for (int i = 0; code == SQLITE_OK && values && values[i].type; i++)
		code = bind_value(statement, i + 1, &values[i]);
	if (code != SQLITE_OK)
		database_fail(store, code);
	return statement;
}

bool database_next_row(struct store *store, sqlite3_stmt *row)
{
	int code = store->error ? SQLITE_DONE : sqlite3_step(row);
	if (code == SQLITE_ROW)
		return true;
	if (code != SQLITE_DONE)
		database_fail(store, code);
	sqlite3_reset(row);
	return false;
}

void database_run(struct store *store, const char *sql, const struct sql_value *values)
{
	database_each(row, store, sql, values)
		continue;
}

uint64_t database_number(struct store *store, const char *sql)
{
	uint64_t number = 0;
	database_each(row, store, sql, NULL)
		number = row_integer(row, 0);
	return number;
}

const char *row_text(sqlite3_stmt *row, int column, struct arena *arena)
{
	return arena_strdup(arena, (const char *)sqlite3_column_text(row, column));
}

struct bytes row_blob(sqlite3_stmt *row, int column)
{
	const void *data = sqlite3_column_blob(row, column);
	return bytes_of(data, sqlite3_column_bytes(row, column));
}
