/* Finds the text of a source file. */
#pragma once

#include "model/names.h"
#include "model/records.h"
#include "symbols/search.h"

enum {
	LARGEST_SOURCE = 32 << 20
};

/* Takes over `fd`. */
bool source_read_text(int fd, const struct code_object *object, struct arena *arena,
		      struct source_text *source);
/* Asks debuginfod only if `may_download`. What `source` points to goes in `arena`. */
bool source_file_read(const char *path, const struct code_object *object,
		      const struct symbol_search *search, bool may_download, struct arena *arena,
		      struct source_text *source);
