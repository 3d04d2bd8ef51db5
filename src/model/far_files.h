/* The files of a target that is another machine. */
#pragma once

#include "model/records.h"

struct far_files {
	/*
	 * Returns a copy for the caller to close, or -1. With no `path` it is the object's own
	 * file. One that `is_of_build` is the same whenever the object's build id is.
	 */
	int (*fetch)(struct far_files *files, const struct code_object *object, const char *path,
		     bool is_of_build);
	/* The target holds an object's own file open until this, also once it is deleted. */
	void (*release)(struct far_files *files, object_id object);
};
