/* Where results live: making a folder for a new one, and finding those that are there. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

struct new_result {
	const char *folder; /* as the user would type it */
	const char *file;   /* absolute; it exists, and is empty */
	bool made_folder;
};

/* With no `folder`, takes the next free rNNN`suffix` here. A folder that holds anything is refused.
 */
MUST_CHECK struct error *result_folder_claim(const char *folder, const char *suffix,
					     struct arena *arena, struct new_result *result);
/* Undoes a claim, for a run that never started. */
void result_folder_abandon(const struct new_result *result);

/* result.db, or result.N.db for one of several parts. */
bool result_is_part_name(const char *name);
/* The absolute paths of a result's parts. A `folder` of NULL becomes the newest result here. */
MUST_CHECK struct error *result_folder_list_parts(const char **folder, struct arena *arena,
						  text_list *files);
