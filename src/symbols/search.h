/* Where to look for binaries, debug files and sources, besides where they say they are. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "base/vector.h"
#include "model/far_files.h"

struct symbol_search {
	text_list binary_folders;
	text_list source_folders;
	bool omit_sources;
	bool offline;		      /* ask no debuginfod server */
	const atomic_bool *cancelled; /* ends a download; may be NULL */
	struct far_files *far;	      /* NULL unless the code runs on another machine */
};

/* For /a/b/c, adds FOLDER/a/b/c, FOLDER/b/c and FOLDER/c, each followed by `extension`. */
void search_add_tails(text_list *candidates, struct arena *arena, const char *folder,
		      const char *path, const char *extension);
/* Adds `path` itself, and then its tails in each of the folders for binaries. */
void search_add_binary(text_list *candidates, struct arena *arena,
		       const struct symbol_search *search, const char *path);

/* These return -1 if there is no such file. */

/* As far_files does; on one machine there is nothing to fetch. */
int search_fetch(const struct symbol_search *search, const struct code_object *object,
		 const char *path, bool is_of_build);
/* A text of this machine. Another machine may only name those that the user has led us to. */
int search_open_source(const struct symbol_search *search, const char *path);
