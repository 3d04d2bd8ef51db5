/* The debug information of an assembly, which is metadata with tables of its own. */
#pragma once

#include "base/buffer.h"
#include "binary/dotnet/metadata.h"

struct sequence_point {
	uint32_t il_offset, line, document;
};

typedef VECTOR(struct sequence_point) sequence_point_list;

/* The PDB in a file's debug directory; empty if that is damaged. */
struct bytes pdb_of_embedded(struct arena *arena, struct bytes embedded);
bool pdb_has_guid(const struct metadata *pdb, struct bytes guid);
/* Adds those that are not hidden, in order. Damaged ones give none. */
void pdb_list_points(const struct metadata *pdb, uint32_t method_row, sequence_point_list *points);
/* With slashes, also if it was built on Windows. */
void pdb_put_document_name(struct buffer *out, const struct metadata *pdb, uint32_t document);
/* Empty unless the PDB holds the document's text. */
struct bytes pdb_embedded_source(const struct metadata *pdb, uint32_t document,
				 struct arena *arena);
