/* Statements and rows. The first failure sticks to the store, so a caller checks once. */
#pragma once

#include <sqlite3.h>

#include "base/buffer.h"
#include "base/interner.h"
#include "model/records.h"
#include "store/store.h"

enum {
	LOCK_PATIENCE_MS = 10000
};

typedef VECTOR(struct event) event_list;
typedef VECTOR(struct stack) stack_list;

struct store {
	sqlite3 *database;
	char *path; /* for messages */
	sqlite3_vfs file_system;
	char file_system_name[24];
	struct error *error;
	struct map statement_by_sql;
	struct ZSTD_CCtx_s *compressor;

	/* What is being written. */
	struct interner files, functions;
	uint32_t functions_before;
	stack_id stacks_written;
	stack_list stacks;
	event_list events;
};

struct sql_value {
	int type; /* SQLITE_INTEGER and so on; 0 ends a list */
	uint64_t integer;
	struct bytes bytes;
};

static inline struct sql_value sql_integer(uint64_t integer)
{
	return (struct sql_value){SQLITE_INTEGER, integer};
}

/* NULL for 0. */
static inline struct sql_value sql_optional(uint64_t integer)
{
	return (struct sql_value){integer ? SQLITE_INTEGER : SQLITE_NULL, integer};
}

static inline struct sql_value sql_text(const char *text)
{
	return (struct sql_value){text ? SQLITE_TEXT : SQLITE_NULL,
				  .bytes = bytes_of_text(text ?: "")};
}

static inline struct sql_value sql_blob(struct bytes bytes)
{
	return (struct sql_value){bytes.size ? SQLITE_BLOB : SQLITE_NULL, .bytes = bytes};
}

#define SQL_VALUES(...) ((const struct sql_value[]){__VA_ARGS__, {0}})

/* `sql` is a literal. `values` may be NULL, and is borrowed until the last row has been read. */
sqlite3_stmt *database_query(struct store *store, const char *sql, const struct sql_value *values);
bool database_next_row(struct store *store, sqlite3_stmt *row);
void database_run(struct store *store, const char *sql, const struct sql_value *values);
uint64_t database_number(struct store *store, const char *sql);

#define database_each(row, store, sql, values) \
	for (sqlite3_stmt *row = database_query(store, sql, values); database_next_row(store, row);)

static inline uint64_t row_integer(sqlite3_stmt *row, int column)
{
	return (uint64_t)sqlite3_column_int64(row, column);
}

/* NULL if the value is. */
const char *row_text(sqlite3_stmt *row, int column, struct arena *arena);
/* Lives until the next row. */
struct bytes row_blob(sqlite3_stmt *row, int column);

/* The file itself, read-only. It holds up a collection while a query runs. */
struct store *store_open_briefly(const char *path);

void database_fail(struct store *store, int code);
void database_is_damaged(struct store *store, const char *what);
/* Hands over the first failure since the last call, if any. */
MUST_CHECK struct error *database_take_error(struct store *store);
