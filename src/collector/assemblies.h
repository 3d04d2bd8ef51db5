/* Finds the files of .NET assemblies. One that has no file of its own is copied into one. */
#pragma once

#include "collector/objects.h"

/* The one at that offset of a single-file program, or NULL. The offset becomes one in the assembly.
 */
struct mapped_object *assemblies_in_bundle_at(struct objects *objects,
					      struct mapped_object *program, uint64_t *file_offset);

/* Memory of no file may hold one that was compressed there. The mapping is then made one of that.
 */
void assemblies_examine_mapping(struct objects *objects, const struct address_space *space,
				struct mapping *mapping, uint32_t tid);

struct assembly_clue {
	uint32_t pid;
	const struct address_space *space;
	const char *path;  /* as the process has it; only a name if it was loaded from bytes */
	struct bytes guid; /* of its PDB; may be empty */
};

struct mapped_object *assemblies_find(struct objects *objects, const struct assembly_clue *clue);
