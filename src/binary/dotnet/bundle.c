#include "binary/dotnet/bundle.h"

#include "base/cursor.h"
#include "binary/deflate.h"

/* How the SHA-256 of ".net core bundle" starts. The offset of the manifest comes before it. */
#define MARKER BYTES_LITERAL("\x8b\x12\x02\xb9\x6a\x61\x20\x38\x72\x7b\x93\x02\x14\xd7\xa0\x32")

enum {
	LARGEST_MANIFEST = 4 << 20,
	FIRST_VERSION_WITH_COMPRESSION = 6,
	TYPE_ASSEMBLY = 1
};

static struct bytes read_part(const struct elf_file *file, uint64_t offset, uint64_t size,
			      struct arena *arena)
{
	size = offset < file->size ? MIN(size, file->size - offset) : 0;
	void *part = arena_alloc(arena, size, 1);
	return bytes_of(part, MAX(pread(file->fd, part, size, (off_t)offset), 0));
}

/* Most programs end with their section headers, and need not be searched. */
static bool has_appendix(const struct elf_file *file)
{
	GElf_Ehdr header;
	return gelf_getehdr(file->elf, &header) &&
	       header.e_shoff + (uint64_t)header.e_shnum * header.e_shentsize < file->size;
}

static uint64_t find_manifest(const struct elf_file *file, struct arena *scratch)
{
	vector_each(segment, &file->segments) {
		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
			continue;
		struct bytes data = read_part(file, segment->p_offset, segment->p_filesz, scratch);
		const uint8_t *marker = memmem(data.data, data.size, MARKER.data, MARKER.size);
		if (marker) {
			struct cursor cursor =
				cursor_at(data, marker - data.data - sizeof(uint64_t));
			return take_u64(&cursor);
		}
	}
	return 0;
}

void bundle_list(struct elf_file *file, bundle *assemblies)
{
	AUTO(arena) struct arena scratch = {0};
	uint64_t offset = has_appendix(file) ? find_manifest(file, &scratch) : 0;
	struct cursor manifest =
		cursor_over(read_part(file, offset, offset ? LARGEST_MANIFEST : 0, &scratch));
	uint32_t version = take_u32(&manifest);
	take_u32(&manifest);
	uint32_t count = take_u32(&manifest);
	take_counted(&manifest);		     /* its id */
	take_bytes(&manifest, 5 * sizeof(uint64_t)); /* where its settings are, and flags */
	while (count-- && !manifest.failed) {
		struct bundled_assembly entry = {take_u64(&manifest)};
		entry.size = take_u64(&manifest);
		entry.compressed_size =
			version >= FIRST_VERSION_WITH_COMPRESSION ? take_u64(&manifest) : 0;
		uint8_t type = take_u8(&manifest);
		struct bytes path = take_counted(&manifest);
		entry.path = arena_copy(&file->arena, path.data, path.size);
		if (type != TYPE_ASSEMBLY || manifest.failed)
			continue;
		if (entry.compressed_size)
			entry.headers =
				inflate_raw(&file->arena,
					    read_part(file, entry.offset,
						      (size_t)2 * BUNDLED_HEADERS_SIZE, &scratch),
					    BUNDLED_HEADERS_SIZE);
		vector_push(assemblies, entry);
	}
}

struct bytes bundle_extract(const struct elf_file *file, const struct bundled_assembly *assembly,
			    struct arena *arena)
{
	struct bytes stored = read_part(file, assembly->offset,
					assembly->compressed_size ?: assembly->size, arena);
	return assembly->compressed_size ? inflate_raw(arena, stored, assembly->size) : stored;
}
