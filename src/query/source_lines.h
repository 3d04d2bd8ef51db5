/* The saved text of source files, line by line. */
#pragma once

#include "query/profile.h"
#include "query/table.h"

/* Line N is item N - 1: valid UTF-8, without its ending. Empty where no text was saved. */
struct source_lines {
	const char *const *items;
	size_t count;
};

/* Zeroed but for its first two fields, it is empty. The lines live as long as `arena`. */
struct source_cache {
	const struct profile *profile;
	struct arena *arena;
	struct map lines_by_file;
};

void source_cache_deinit(struct source_cache *cache);
MUST_CHECK struct error *source_cache_read(struct source_cache *cache, uint32_t file,
					   struct source_lines *lines);
/* Adds a note for each file read whose text may not be what was compiled. */
void source_cache_add_warnings(const struct source_cache *cache, struct table *table);

/* "" where there is no such line. */
static inline const char *source_line_text(struct source_lines lines, uint32_t line)
{
	return line > 0 && line <= lines.count ? lines.items[line - 1] : "";
}
