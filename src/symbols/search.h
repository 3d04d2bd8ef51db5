/* Where to look for binaries, debug files and sources, besides where they say they are. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "base/vector.h"

struct symbol_search {
	text_list binary_folders;
	text_list source_folders;
	bool omit_sources;
	bool offline;		      /* ask no debuginfod server */
	const atomic_bool *cancelled; /* ends a download; may be NULL */
};

/* For /a/b/c, adds FOLDER/a/b/c, FOLDER/b/c and FOLDER/c, each followed by `extension`. */
void search_add_tails(text_list *candidates, struct arena *arena, const char *folder,
		      const char *path, const char *extension);
