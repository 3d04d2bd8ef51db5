/* Finds a file that lies unpacked inside a ZIP archive, as Android's libraries do in an APK. */
#pragma once

#include "base/arena.h"

struct zip_entry {
	const char *name;     /* NULL if there is none */
	uint64_t start, size; /* of its contents */
};

/* The one that holds that byte of the archive. Not libzip's job: it does not tell where they lie.
 */
struct zip_entry zip_entry_at(int fd, uint64_t offset, struct arena *arena);
