/*
 * store/ keeps one part of a result in one SQLite file, and is the only user of SQLite.
 * docs/formats.md describes the tables. A store belongs to one thread.
 *
 * Writes (write.h) gather in a transaction, so the file always holds the last commit, whole.
 * Readers (part.h) work on a private copy, and never hold up a collection or change its result.
 */
#pragma once

#include "base/error.h"

struct store;

/* `path` is absolute in all three, as SQLite gives some other names a meaning of its own. */
/* Its links are followed anew at each use, so it can lead through a descriptor of the folder. */
MUST_CHECK struct error *store_create(const char *path, const char *shown_path,
				      struct store **store);
MUST_CHECK struct error *store_open_for_update(const char *path, struct store **store);
/* A copy in memory. It can be written to, and nothing reaches the file. */
MUST_CHECK struct error *store_open_copy(const char *path, struct store **store);

/* Drops what has not been committed. */
void store_close(struct store *store);

static inline void store_pointer_deinit(struct store **store)
{
	store_close(*store);
}
