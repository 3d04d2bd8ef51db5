#include "binary/dotnet/portable_pdb.h"

#include <limits.h>

#include "binary/deflate.h"

#define EMBEDDED_SOURCE_GUID \
	BYTES_LITERAL("\x1b\x57\x8a\x0e\x26\x69\x6e\x46\xb4\xad\x8a\xb0\x46\x11\xf5\xfe")

struct bytes pdb_of_embedded(struct arena *arena, struct bytes embedded)
{
	struct cursor cursor = cursor_at(embedded, strlen("MPDB"));
	uint32_t size = take_u32(&cursor);
	return inflate_raw(arena, bytes_after(embedded, cursor.offset), size);
}

bool pdb_has_guid(const struct metadata *pdb, struct bytes guid)
{
	return guid.size && bytes_start_with(pdb->pdb_stream, guid);
}

void pdb_list_points(const struct metadata *pdb, uint32_t method_row, sequence_point_list *points)
{
	struct cursor blob = cursor_over(metadata_blob(pdb, METHOD_DEBUG_POINTS, method_row));
	take_compressed(&blob); /* the signature of its locals */
	struct sequence_point point = {
		.document = metadata_number(pdb, METHOD_DEBUG_DOCUMENT, method_row)
				    ?: take_compressed(&blob)};
	for (bool is_first = true; cursor_left(&blob); is_first = false) {
		uint32_t distance = take_compressed(&blob);
		if (!distance && !is_first) {
			point.document = take_compressed(&blob);
			continue;
		}
		point.il_offset += distance;
		uint32_t lines = take_compressed(&blob), columns = take_compressed(&blob);
		if (!lines && !columns)
			continue;
		point.line += points->count ? (uint32_t)take_compressed_signed(&blob)
					    : take_compressed(&blob);
		take_compressed(&blob); /* its column */
		vector_push(points, point);
	}
	if (blob.failed)
		points->count = 0;
}

void pdb_put_document_name(struct buffer *out, const struct metadata *pdb, uint32_t document)
{
	struct cursor blob = cursor_over(metadata_blob(pdb, DOCUMENT_NAME, document));
	uint8_t separator = take_u8(&blob);
	while (cursor_left(&blob) && out->count < PATH_MAX) {
		put_bytes(out, metadata_blob_at(pdb, take_compressed(&blob)));
		if (separator && cursor_left(&blob))
			put_u8(out, separator == '\\' ? '/' : separator);
	}
}

struct bytes pdb_embedded_source(const struct metadata *pdb, uint32_t document, struct arena *arena)
{
	enum {
		TAG_BITS = 5,
		TAG_OF_DOCUMENT = 22
	};
	uint32_t parent = document << TAG_BITS | TAG_OF_DOCUMENT;
	for (uint32_t row = metadata_search(pdb, CUSTOM_DEBUG_PARENT, parent);
	     metadata_number(pdb, CUSTOM_DEBUG_PARENT, row) == parent; row++) {
		uint64_t kind = metadata_number(pdb, CUSTOM_DEBUG_KIND, row) - 1;
		if (!bytes_start_with(bytes_after(pdb->guids, kind * GUID_SIZE),
				      EMBEDDED_SOURCE_GUID))
			continue;
		struct cursor value = cursor_over(metadata_blob(pdb, CUSTOM_DEBUG_VALUE, row));
		uint32_t size = take_u32(&value);
		struct bytes text = take_bytes(&value, cursor_left(&value));
		return size ? inflate_raw(arena, text, size) : arena_copy_bytes(arena, text);
	}
	return (struct bytes){0};
}
