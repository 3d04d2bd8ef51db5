/*
 * Finds the source of a class, which is known only by its package and file name, as in
 * com/example/Main.java: in the user's folders, in projects, in source jars, and in the JDK.
 */
#pragma once

#include "base/interner.h"
#include "symbols/source_file.h"

/* Where the sources of each module are, with the archives among those open. Zeroed, it is empty. */
struct source_archives {
	struct arena arena;
	struct interner modules, archive_paths;
	VECTOR(text_list) places;      /* by module */
	VECTOR(struct zip *) archives; /* by path; NULL for what is no archive */
};

/*
 * By its package if the object's source is named so, and else as source_file_read does without a
 * download. What `source` points to goes in `arena`.
 */
bool source_read_of_object(struct source_archives *archives, const char *path,
			   const struct code_object *object, const struct symbol_search *search,
			   struct arena *arena, struct source_text *source);
void source_archives_deinit(struct source_archives *archives);
