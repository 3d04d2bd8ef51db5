/* Where the collector and its agents are installed on this machine. */
#pragma once

#include <sha2.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#define COLLECTOR_NAME "attune-collect"
#define WINDOWS_COLLECTOR_NAME COLLECTOR_NAME ".exe"
#define WINDOWS_FOLDER "windows" /* as if that were an architecture */

/* The folder with those for an `architecture` as uname tells it, or with NULL for our own. */
MUST_CHECK struct error *find_collector_folder(const char *architecture, struct arena *arena,
					       const char **folder);

struct part_file {
	const char *name;
	struct buffer contents;
	char hash[SHA256_DIGEST_STRING_LENGTH];
};

/* Of that `name`. */
MUST_CHECK struct error *part_file_read(struct part_file *file, const char *folder);

static inline void part_file_deinit(struct part_file *file)
{
	buffer_deinit(&file->contents);
}
