/* Finds the text of a source file. */
#pragma once

#include "model/names.h"
#include "model/records.h"
#include "symbols/search.h"

/* Asks debuginfod only if `may_download`. What `source` points to goes in `arena`. */
bool source_file_read(const char *path, const struct code_object *object,
		      const struct symbol_search *search, bool may_download, struct arena *arena,
		      struct source_text *source);
