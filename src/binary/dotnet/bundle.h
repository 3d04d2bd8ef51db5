/* The assemblies that a single-file program has appended to its executable. */
#pragma once

#include "binary/elf_file.h"

enum {
	BUNDLED_HEADERS_SIZE = 512
};

struct bundled_assembly {
	uint64_t offset, size;
	uint64_t compressed_size; /* 0 if it is stored as it is */
	const char *path;	  /* from the program's folder */
	struct bytes
		headers; /* of one that is compressed: its first bytes, which tell it from others */
};

typedef VECTOR(struct bundled_assembly) bundle;

/* Adds none if the file is no bundle. The paths go in its arena. */
void bundle_list(struct elf_file *file, bundle *assemblies);
/* Empty on failure. */
struct bytes bundle_extract(const struct elf_file *file, const struct bundled_assembly *assembly,
			    struct arena *arena);
