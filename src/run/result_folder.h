/* Where results live: making a folder for a new one, and finding those that are there. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"
#include "run/rank.h"

struct new_result {
	const char *folder; /* as the user would type it */
	/* Both held open, since a target that owns a folder above could swap the path. */
	int handle, file;
	const char *pinned_path, *shown_path; /* of the file, which is empty */
	const char *job_mark; /* the name of an empty file that says whose folder it is */
	bool made_folder;
};

/*
 * With no `folder`, takes the next free rNNN`suffix` here. A folder that holds anything is refused,
 * but for the parts of the same job.
 */
MUST_CHECK struct error *result_folder_claim(const char *folder, const char *suffix,
					     struct rank rank, struct arena *arena,
					     struct new_result *result);
/* A run that never started is abandoned, which undoes the claim. */
void result_folder_release(struct new_result *result, bool is_abandoned);

/* result.db, or result.N.db for one of several parts. */
bool result_is_part_name(const char *name);
/* The names of those that hold a result, the newest first. */
void result_folder_list_in(const char *parent, struct arena *arena, text_list *folders);
/* The absolute paths of a result's parts, in order. A `folder` of NULL becomes the newest result
 * here. */
MUST_CHECK struct error *result_folder_list_parts(const char **folder, struct arena *arena,
						  text_list *files);
