#include "store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <zstd.h>

#include "store/schema.h"

static int keep_path(sqlite3_vfs *files, const char *path, int room, char *out)
{
	(void)files;
	return snprintf(out, room, "%s", path) < room ? SQLITE_OK : SQLITE_CANTOPEN;
}

static struct store *new_store(const char *shown_path, const char *path, int flags)
{
	struct store *store = must_calloc(1, sizeof(*store));
	store->path = must_strdup(shown_path);
	/* SQLite's own, but for resolving the path once and for all. */
	store->file_system = *sqlite3_vfs_find("unix");
	snprintf(store->file_system_name, sizeof(store->file_system_name), "%p", (void *)store);
	store->file_system.zName = store->file_system_name;
	store->file_system.xFullPathname = keep_path;
	sqlite3_vfs_register(&store->file_system, false);
	int code = sqlite3_open_v2(path, &store->database,
				   flags | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_EXRESCODE,
				   store->file_system.zName);
	if (code != SQLITE_OK) {
		database_fail(store, code);
		return store;
	}
	sqlite3_busy_timeout(store->database, LOCK_PATIENCE_MS);
	/* A result may come from anyone, and these would run their SQL. */
	sqlite3_db_config(store->database, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	sqlite3_db_config(store->database, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(store->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
	return store;
}

void store_close(struct store *store)
{
	if (!store)
		return;
	map_each(statement, &store->statement_by_sql)
		sqlite3_finalize(statement->pointer);
	map_deinit(&store->statement_by_sql);
	sqlite3_close(store->database);
	sqlite3_vfs_unregister(&store->file_system);
	ZSTD_freeCCtx(store->compressor);
	interner_deinit(&store->files);
	interner_deinit(&store->functions);
	vector_free(&store->stacks);
	vector_free(&store->events);
	error_free(store->error);
	free(store->path);
	free(store);
}

/* SQLite takes the missing end of a last page for zeros. */
static void check_length(struct store *store, const char *file)
{
	uint64_t page_size = database_number(store, "PRAGMA page_size");
	struct stat status;
	if (page_size && stat(file, &status) == 0 && status.st_size % page_size)
		database_is_damaged(store, "its end is missing");
}

/* Starts the first transaction, with new ids following those in the file. */
static struct error *finish_opening(struct store *store, struct store **opened)
{
	/* A spill would lock readers out until the next commit. */
	database_run(store, "PRAGMA cache_spill = OFF", NULL);
	database_run(store, "BEGIN IMMEDIATE", NULL);
	store->functions_before = database_number(store, "SELECT max(id) FROM function");
	database_each(row, store, "SELECT id, path FROM source_file ORDER BY id", NULL)
		if (interner_add(&store->files, row_blob(row, 1), NULL) != row_integer(row, 0))
			database_is_damaged(store, "its list of source files has a gap");
	struct error *error = database_take_error(store);
	if (error)
		store_close(store);
	else
		*opened = store;
	return error;
}

struct error *store_create(const char *path, const char *shown_path, struct store **opened)
{
	struct store *store =
		new_store(shown_path, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	/* Waiting for the disk every second would disturb a target that uses it too. */
	database_run(store, "PRAGMA synchronous = OFF", NULL);
	if (!store->error)
		schema_create(store);
	return finish_opening(store, opened);
}

struct error *store_open_for_update(const char *path, struct store **opened)
{
	struct store *store = new_store(path, path, SQLITE_OPEN_READWRITE);
	schema_check(store);
	check_length(store, path);
	return finish_opening(store, opened);
}

struct store *store_open_briefly(const char *path)
{
	struct store *store = new_store(path, path, SQLITE_OPEN_READONLY);
	schema_check_version(store);
	return store;
}

/* Sets `has_hot_journal` if a writer was killed in the midst of a commit that is not yet undone. */
static struct error *copy_pages(struct store *copy, const char *file, int flags,
				bool *has_hot_journal)
{
	AUTO(store_pointer) struct store *original = new_store(copy->path, file, flags);
	/* The pages are small, and reading each with a call of its own takes twice as long. */
	database_number(original, "PRAGMA mmap_size = 2000000000");
	database_run(original, "BEGIN", NULL);
	database_number(original, "PRAGMA schema_version");
	*has_hot_journal = sqlite3_extended_errcode(original->database) == SQLITE_READONLY_ROLLBACK;
	check_length(original, file);
	TRY(database_take_error(original));
	sqlite3_backup *backup =
		sqlite3_backup_init(copy->database, "main", original->database, "main");
	int code = sqlite3_backup_step(backup, -1);
	sqlite3_backup_finish(backup);
	if (code != SQLITE_DONE)
		database_fail(original, code);
	return database_take_error(original);
}

static struct error *copy_file(const char *from, const char *to)
{
	AUTO_CLOSE int source = file_open_regular(from);
	AUTO_CLOSE int target =
		source < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t size = target < 0 ? -1 : 1;
	while (size > 0)
		size = sendfile(target, source, NULL, 1 << 30);
	return size ? error_remedy(error_os(errno, "cannot copy '%s' to '%s'", from, to),
				   "set TMPDIR to a folder with room")
		    : NULL;
}

/* Undoing the commit means writing, so it is done to a scratch copy. */
static struct error *copy_pages_after_recovery(struct store *copy)
{
	AUTO(arena) struct arena arena = {0};
	char *folder = arena_format(&arena, "%s/attune-XXXXXX", getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(folder))
		return error_remedy(error_os(errno, "cannot create '%s'", folder),
				    "set TMPDIR to a folder that you can write to");
	const char *file = arena_format(&arena, "%s/result.db", folder);
	const char *journal = arena_format(&arena, "%s-journal", file);
	struct error *error = copy_file(copy->path, file)
		?: copy_file(arena_format(&arena, "%s-journal", copy->path), journal)
		?: copy_pages(copy, file, SQLITE_OPEN_READWRITE, &(bool){false});
	unlink(journal);
	unlink(file);
	rmdir(folder);
	return error;
}

struct error *store_open_copy(const char *path, struct store **opened)
{
	struct store *copy = new_store(path, ":memory:", SQLITE_OPEN_READWRITE);
	bool has_hot_journal = false;
	if (!copy->error)
		copy->error = copy_pages(copy, path, SQLITE_OPEN_READONLY, &has_hot_journal);
	if (has_hot_journal) {
		error_free(copy->error);
		copy->error = copy_pages_after_recovery(copy);
	}
	schema_check(copy);
	return finish_opening(copy, opened);
}
