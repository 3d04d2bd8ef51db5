#include "binary/elf_file.h"

#include <sys/stat.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"

enum {
	LARGEST_NOTES = 1 << 20,
	ALWAYS_PLAUSIBLE = 256 << 20,
	LARGEST_EXPANSION = 64,
};

void elf_library_init(void)
{
	elf_version(EV_CURRENT);
}

static struct bytes load_at_offset(struct elf_file *file, uint64_t offset, uint64_t size)
{
	if (offset > file->size || size > file->size - offset)
		return (struct bytes){0};
	void *data = arena_alloc(&file->arena, size, 1);
	return bytes_of(data,
			pread(file->fd, data, size, (off_t)offset) == (ssize_t)size ? size : 0);
}

static struct bytes take_padded(struct cursor *cursor, uint32_t size, size_t alignment)
{
	struct bytes bytes = take_bytes(cursor, size);
	take_bytes(cursor, MIN(-cursor->offset % alignment, cursor_left(cursor)));
	return bytes;
}

static void find_build_id(struct elf_file *file)
{
	vector_each(segment, &file->segments) {
		if (segment->p_type != PT_NOTE || segment->p_filesz > LARGEST_NOTES)
			continue;
		size_t alignment = segment->p_align == 8 ? 8 : 4;
		struct cursor notes =
			cursor_over(load_at_offset(file, segment->p_offset, segment->p_filesz));
		while (cursor_left(&notes)) {
			uint32_t name_size = take_u32(&notes);
			uint32_t value_size = take_u32(&notes);
			uint32_t type = take_u32(&notes);
			struct bytes name = take_padded(&notes, name_size, alignment);
			struct bytes value = take_padded(&notes, value_size, alignment);
			if (type == NT_GNU_BUILD_ID && bytes_equal(name, BYTES_LITERAL("GNU\0"))) {
				file->build_id = value;
				return;
			}
		}
	}

	/* Go's linker and dwz leave the note outside every segment. */
	struct cursor note =
		cursor_over(elf_section_bytes(elf_section_named(file, ".note.gnu.build-id")));
	take_u32(&note);
	uint32_t size = take_u32(&note);
	take_u64(&note);
	file->build_id = take_bytes(&note, size);
}

/* A small file that is mostly holes, or that inflates, could make us fill any amount of memory. */
static uint64_t largest_plausible_size(int fd)
{
	struct stat status;
	if (fstat(fd, &status) < 0)
		return 0;
	uint64_t stored =
		status.st_blocks ? (uint64_t)status.st_blocks * 512 : (uint64_t)status.st_size;
	return MAX(stored * LARGEST_EXPANSION, (uint64_t)ALWAYS_PLAUSIBLE);
}

static bool inflates_beyond(const struct elf_file *file, uint64_t room)
{
	struct elf_section section;
	for (size_t i = 1; (section = elf_section_at_index(file, i)).handle; i++) {
		/* Not gelf_getchdr, which reads the whole section. */
		union {
			Elf32_Chdr narrow;
			Elf64_Chdr wide;
		} header = {0};
		if (!(section.header.sh_flags & SHF_COMPRESSED) ||
		    pread(file->fd, &header, sizeof(header), (off_t)section.header.sh_offset) < 0)
			continue;
		uint64_t size = gelf_getclass(file->elf) == ELFCLASS32 ? header.narrow.ch_size
								       : header.wide.ch_size;
		if (size > room)
			return true;
		room -= size;
	}
	return false;
}

struct error *elf_file_open(struct elf_file *file, int fd)
{
	*file = (struct elf_file){.fd = fd, .size = file_stamp(fd).size};
	uint64_t room = largest_plausible_size(fd);
	file->elf = file->size <= room ? elf_begin(fd, ELF_C_READ, NULL) : NULL;
	GElf_Ehdr header;
	size_t segment_count;
	if (!file->elf || !gelf_getehdr(file->elf, &header) ||
	    elf_getphdrnum(file->elf, &segment_count) < 0 ||
	    header.e_ident[EI_DATA] != ELFDATA2LSB || inflates_beyond(file, room)) {
		elf_file_deinit(file);
		return error_new("it is not a valid ELF file");
	}
	file->machine = header.e_machine;
	file->entry.v = header.e_entry;
	GElf_Phdr segment;
	for (size_t i = 0; i < segment_count && gelf_getphdr(file->elf, (int)i, &segment); i++)
		vector_push(&file->segments, segment);
	find_build_id(file);
	return NULL;
}

void elf_file_deinit(struct elf_file *file)
{
	elf_end(file->elf);
	vector_free(&file->segments);
	arena_deinit(&file->arena);
	*file = (struct elf_file){0};
}

struct elf_section elf_section_at_index(const struct elf_file *file, size_t index)
{
	struct elf_section section = {.handle = elf_getscn(file->elf, index)};
	return section.handle && gelf_getshdr(section.handle, &section.header)
		       ? section
		       : (struct elf_section){0};
}

struct elf_section elf_section_named(const struct elf_file *file, const char *name)
{
	size_t names;
	if (elf_getshdrstrndx(file->elf, &names) < 0)
		return (struct elf_section){0};
	for (size_t i = 1;; i++) {
		struct elf_section section = elf_section_at_index(file, i);
		if (!section.handle ||
		    text_equal(elf_strptr(file->elf, names, section.header.sh_name) ?: "", name))
			return section;
	}
}

struct elf_section elf_section_of_type(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 1;; i++) {
		struct elf_section section = elf_section_at_index(file, i);
		if (!section.handle || section.header.sh_type == type)
			return section;
	}
}

struct bytes elf_section_bytes(struct elf_section section)
{
	if (!section.handle || section.header.sh_type == SHT_NOBITS)
		return (struct bytes){0};
	if ((section.header.sh_flags & SHF_COMPRESSED) && elf_compress(section.handle, 0, 0) < 0)
		return (struct bytes){0};
	const Elf_Data *data = elf_getdata(section.handle, NULL);
	return data && data->d_buf ? bytes_of(data->d_buf, data->d_size) : (struct bytes){0};
}

struct image_range elf_section_range(struct elf_section section)
{
	return (struct image_range){{section.header.sh_addr},
				    {section.header.sh_addr + section.header.sh_size}};
}

const GElf_Phdr *elf_segment_of_type(const struct elf_file *file, uint32_t type)
{
	vector_each(segment, &file->segments)
		if (segment->p_type == type)
			return segment;
	return NULL;
}

static const GElf_Phdr *segment_holding(const struct elf_file *file, struct image_addr address)
{
	vector_each(segment, &file->segments)
		if (segment->p_type == PT_LOAD && address.v - segment->p_vaddr < segment->p_filesz)
			return segment;
	return NULL;
}

uint64_t elf_bytes_from(const struct elf_file *file, struct image_addr address)
{
	const GElf_Phdr *segment = segment_holding(file, address);
	return segment ? segment->p_filesz - (address.v - segment->p_vaddr) : 0;
}

static bool offset_of(const struct elf_file *file, struct image_addr address, uint64_t size,
		      uint64_t *offset)
{
	const GElf_Phdr *segment = segment_holding(file, address);
	if (!segment || size > elf_bytes_from(file, address))
		return false;
	*offset = segment->p_offset + (address.v - segment->p_vaddr);
	return true;
}

bool elf_read(const struct elf_file *file, struct image_addr address, void *out, size_t size)
{
	uint64_t offset;
	return offset_of(file, address, size, &offset) &&
	       pread(file->fd, out, size, (off_t)offset) == (ssize_t)size;
}

struct bytes elf_load(struct elf_file *file, struct image_addr address, uint64_t size)
{
	uint64_t offset;
	return offset_of(file, address, size, &offset) ? load_at_offset(file, offset, size)
						       : (struct bytes){0};
}

bool elf_code_address(const struct elf_file *file, uint64_t file_offset, struct image_addr *address)
{
	vector_each(segment, &file->segments) {
		if (segment->p_type == PT_LOAD &&
		    file_offset - segment->p_offset < segment->p_filesz) {
			address->v = segment->p_vaddr + (file_offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

void elf_plt_sections(const struct elf_file *file, struct elf_section sections[PLT_SECTION_COUNT])
{
	static const char *const names[PLT_SECTION_COUNT] = {".plt", ".plt.sec", ".plt.got",
							     ".iplt"};
	for (size_t i = 0; i < PLT_SECTION_COUNT; i++)
		sections[i] = elf_section_named(file, names[i]);
}
