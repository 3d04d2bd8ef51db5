#include "binary/pe_file.h"

#include "base/cursor.h"
#include "base/file.h"

enum {
	HEADERS_SIZE = 4096,
	SIGNATURE_OFFSET_AT = 0x3c,
	MAGIC_OF_64_BITS = 0x20b,
	IMAGE_SIZE_AT = 56,
	DEBUG_ENTRY_SIZE = 28,
	MOST_DEBUG_ENTRIES = 16,
	DEBUG_CODE_VIEW = 2,
	DEBUG_EMBEDDED_PDB = 17,
	PORTABLE_CODE_VIEW = 0x504d,
};

static void read_optional_header(struct pe_file *file, struct bytes header, uint32_t time_stamp)
{
	struct cursor cursor = cursor_over(header);
	size_t directories_at = take_u16(&cursor) == MAGIC_OF_64_BITS ? 112 : 96;
	cursor = cursor_at(header, IMAGE_SIZE_AT);
	uint32_t id[] = {time_stamp, take_u32(&cursor)};
	file->build_id = arena_copy_bytes(&file->arena, bytes_of(id, sizeof(id)));
	cursor = cursor_at(header, directories_at);
	array_each(directory, file->directories) {
		directory->address = take_u32(&cursor);
		directory->size = take_u32(&cursor);
	}
}

bool pe_file_open(struct pe_file *file, int fd)
{
	*file = (struct pe_file){fd};
	uint8_t start[HEADERS_SIZE];
	struct bytes headers = bytes_of(start, MAX(pread(fd, start, sizeof(start), 0), 0));
	struct cursor cursor = cursor_at(headers, SIGNATURE_OFFSET_AT);
	cursor = cursor_at(headers, take_u32(&cursor));
	if (!bytes_start_with(headers, BYTES_LITERAL("MZ")) ||
	    !bytes_equal(take_bytes(&cursor, 4), BYTES_LITERAL("PE\0\0")))
		return false;
	take_u16(&cursor); /* the machine */
	uint16_t section_count = take_u16(&cursor);
	uint32_t time_stamp = take_u32(&cursor);
	take_u64(&cursor); /* COFF's symbols */
	uint16_t optional_size = take_u16(&cursor);
	take_u16(&cursor);
	read_optional_header(file, take_bytes(&cursor, optional_size), time_stamp);
	uint64_t file_size = file_stamp(fd).size;
	while (section_count-- && !cursor.failed) {
		take_bytes(&cursor, 12); /* its name, and its size in memory */
		struct pe_section *section = vector_push(&file->sections, (struct pe_section){0});
		section->address = take_u32(&cursor);
		section->size = take_u32(&cursor);
		section->file_offset = take_u32(&cursor);
		section->size = section->file_offset < file_size
					? MIN(section->size, file_size - section->file_offset)
					: 0;
		take_bytes(&cursor, 16);
	}
	return !cursor.failed;
}

void pe_file_deinit(struct pe_file *file)
{
	vector_free(&file->sections);
	arena_deinit(&file->arena);
}

bool pe_address_of(const struct pe_file *file, uint64_t file_offset, struct image_addr *address)
{
	vector_each(section, &file->sections) {
		if (file_offset - section->file_offset < section->size) {
			address->v = section->address + (file_offset - section->file_offset);
			return true;
		}
	}
	return false;
}

static struct pe_section *section_at(const struct pe_file *file, uint64_t address)
{
	vector_each(section, &file->sections)
		if (address - section->address < section->size)
			return section;
	return NULL;
}

struct bytes pe_read(const struct pe_file *file, uint64_t address, void *out, size_t size)
{
	const struct pe_section *section = section_at(file, address);
	if (!section)
		return (struct bytes){0};
	uint64_t offset = address - section->address;
	ssize_t got = pread(file->fd, out, MIN(size, section->size - offset),
			    (off_t)(section->file_offset + offset));
	return bytes_of(out, MAX(got, 0));
}

struct bytes pe_load(struct pe_file *file, struct pe_extent extent)
{
	const struct pe_section *section = section_at(file, extent.address);
	size_t size = section ? MIN(extent.size, section->size) : 0;
	return pe_read(file, extent.address, arena_alloc(&file->arena, size, 1), size);
}

struct bytes pe_bytes_from(struct pe_file *file, uint32_t address)
{
	struct pe_section *section = section_at(file, address);
	if (!section)
		return (struct bytes){0};
	if (!section->contents.data)
		section->contents =
			pe_load(file, (struct pe_extent){section->address, section->size});
	return bytes_after(section->contents, address - section->address);
}

/* A precompiled assembly also refers to a PDB of its machine code, which is not the portable one.
 */
struct pdb_reference pe_pdb_reference(struct pe_file *file)
{
	struct pdb_reference reference = {.path = ""};
	struct pe_extent directory = file->directories[PE_DEBUG];
	directory.size = MIN(directory.size, (uint32_t)MOST_DEBUG_ENTRIES * DEBUG_ENTRY_SIZE);
	bool is_portable = false;
	for (struct cursor entries = cursor_over(pe_load(file, directory));
	     cursor_left(&entries);) {
		struct cursor entry = cursor_at(take_bytes(&entries, DEBUG_ENTRY_SIZE), 10);
		uint16_t minor_version = take_u16(&entry);
		uint32_t type = take_u32(&entry), size = take_u32(&entry);
		struct pe_extent extent = {take_u32(&entry), size};
		if (type == DEBUG_EMBEDDED_PDB && !reference.embedded.size)
			reference.embedded = pe_load(file, extent);
		if (type != DEBUG_CODE_VIEW || is_portable)
			continue;
		is_portable = minor_version == PORTABLE_CODE_VIEW;
		struct cursor record = cursor_at(pe_load(file, extent), strlen("RSDS"));
		reference.guid = take_bytes(&record, GUID_SIZE);
		take_u32(&record); /* its age */
		reference.path = take_cstr(&record);
	}
	return reference;
}

/* Of several names for one address, the first in the alphabet comes last. */
static int by_address(const void *left, const void *right)
{
	const struct pe_export *a = left, *b = right;
	return COMPARE(a->address, b->address) ?: strcmp(b->name, a->name);
}

void pe_list_exports(struct pe_file *file, pe_export_list *exports)
{
	enum {
		NAME_COUNT_AT = 24
	};
	struct cursor directory =
		cursor_at(pe_load(file, file->directories[PE_EXPORTS]), NAME_COUNT_AT);
	uint32_t count = take_u32(&directory);
	struct bytes addresses = pe_bytes_from(file, take_u32(&directory));
	struct cursor names = cursor_over(pe_bytes_from(file, take_u32(&directory)));
	struct cursor ordinals = cursor_over(pe_bytes_from(file, take_u32(&directory)));
	while (count-- && cursor_left(&names)) {
		struct cursor name = cursor_over(pe_bytes_from(file, take_u32(&names)));
		struct cursor address =
			cursor_at(addresses, take_u16(&ordinals) * sizeof(uint32_t));
		vector_push(exports, (struct pe_export){take_u32(&address), take_cstr(&name)});
	}
	vector_sort(exports, by_address);
}
