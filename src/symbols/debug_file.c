#include "symbols/debug_file.h"

#include <zlib.h>

#include "base/cursor.h"
#include "base/text.h"
#include "symbols/debuginfod.h"

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

bool owned_elf_open(struct owned_elf *file, int fd)
{
	*file = (struct owned_elf){0};
	if (fd < 0)
		return false;
	error_free(elf_file_open(&file->elf, fd));
	if (!file->elf.elf)
		close(fd);
	return file->elf.elf != NULL;
}

void owned_elf_deinit(struct owned_elf *file)
{
	int fd = file->elf.elf ? file->elf.fd : -1;
	elf_file_deinit(&file->elf);
	close_descriptor(&fd);
}

static void owned_elf_move(struct owned_elf *to, struct owned_elf *from)
{
	owned_elf_deinit(to);
	*to = *from;
	*from = (struct owned_elf){0};
}

bool elf_has_debug_info(const struct elf_file *file)
{
	return elf_section_named(file, ".debug_info").header.sh_type == SHT_PROGBITS ||
	       elf_section_named(file, ".zdebug_info").handle;
}

static bool has_code(const struct elf_file *file)
{
	return elf_section_named(file, ".text").header.sh_type != SHT_NOBITS;
}

/* Takes over `fd`. */
static bool open_if_it_is(struct owned_elf *file, int fd, const struct code_object *object)
{
	if (!owned_elf_open(file, fd))
		return false;
	bool matches = object->build_id.size ? bytes_equal(file->elf.build_id, object->build_id)
					     : file_has_stamp(fd, object->stamp);
	if (!matches || !has_code(&file->elf))
		owned_elf_deinit(file);
	return file->elf.elf != NULL;
}

bool find_binary(struct file_finder *finder, struct owned_elf *found)
{
	const struct code_object *object = finder->object;
	AUTO_VECTOR text_list candidates = {0};
	search_add_binary(&candidates, finder->arena, finder->search, object->path);
	vector_each(path, &candidates)
		if (open_if_it_is(found, file_open_regular(*path), object))
			return true;
	return open_if_it_is(found, search_fetch(finder->search, object, NULL, true), object);
}

static void add_build_id_paths(text_list *candidates, const struct file_finder *finder,
			       struct bytes build_id)
{
	if (build_id.size < 2)
		return;
	AUTO(buffer) struct buffer hex = {0};
	put_hex(&hex, build_id);
	const char *digits = buffer_text(&hex);
	const char *tail =
		arena_format(finder->arena, ".build-id/%.2s/%s.debug", digits, digits + 2);
	vector_each(folder, &finder->search->binary_folders)
		vector_push(candidates, arena_format(finder->arena, "%s/%s", *folder, tail));
	vector_push(candidates, arena_format(finder->arena, SYSTEM_DEBUG_FOLDER "/%s", tail));
}

struct debug_link {
	const char *name; /* "" if the binary has none */
	uint32_t checksum;
};

static struct debug_link read_debug_link(const struct elf_file *binary)
{
	struct cursor cursor =
		cursor_over(elf_section_bytes(elf_section_named(binary, ".gnu_debuglink")));
	struct debug_link link = {take_cstr(&cursor), 0};
	take_bytes(&cursor, -cursor.offset % 4);
	link.checksum = take_u32(&cursor);
	return link;
}

/* Returns how many of them, from the first on, hold for the machine where the code ran. */
static size_t list_debug_paths(text_list *candidates, const struct file_finder *finder,
			       struct debug_link link)
{
	struct arena *arena = finder->arena;
	const char *path = finder->object->path;
	AUTO_FREE char *home = path_folder(path);
	const char *linked = *link.name ? arena_format(arena, "%s/%s", home, link.name)
					: arena_format(arena, "%s.debug", path);
	add_build_id_paths(candidates, finder, finder->object->build_id);
	vector_push(candidates, linked);
	vector_push(candidates, arena_format(arena, "%s/.debug/%s", home, path_base_name(linked)));
	vector_push(candidates, arena_format(arena, SYSTEM_DEBUG_FOLDER "%s", linked));
	size_t usual = candidates->count;
	for (size_t i = 0; i < usual && finder->object->root; i++)
		vector_push(candidates, arena_format(arena, "%s%s", finder->object->root,
						     candidates->items[i]));
	vector_each(folder, &finder->search->binary_folders) {
		search_add_tails(candidates, arena, *folder, linked, "");
		search_add_tails(candidates, arena, *folder, path, ".debug");
		search_add_tails(candidates, arena, *folder, path,
				 ""); /* a copy that was not stripped */
	}
	return usual;
}

static uint32_t checksum_of(int fd)
{
	uint8_t chunk[64 << 10];
	uLong checksum = 0;
	ssize_t size;
	for (off_t offset = 0; (size = pread(fd, chunk, sizeof(chunk), offset)) > 0; offset += size)
		checksum = crc32(checksum, chunk, size);
	return checksum;
}

static bool belongs_to_object(const struct file_finder *finder, const struct elf_file *candidate,
			      struct debug_link link)
{
	struct bytes build_id = finder->object->build_id;
	return build_id.size ? bytes_equal(candidate->build_id, build_id)
			     : *link.name && checksum_of(candidate->fd) == link.checksum;
}

/* Takes over `fd`. Returns true once nothing better is left to find. */
static bool consider(struct file_finder *finder, int fd, const char *path, struct debug_link link,
		     struct owned_elf *best)
{
	AUTO(owned_elf) struct owned_elf candidate = {0};
	if (fd < 0)
		return false;
	if (!owned_elf_open(&candidate, fd)) {
		finder->problem = arena_format(finder->arena, "%s is not a valid ELF file", path);
		return false;
	}
	bool has_debug_info = elf_has_debug_info(&candidate.elf);
	if (!has_debug_info &&
	    (best->elf.elf || !elf_section_of_type(&candidate.elf, SHT_SYMTAB).handle))
		return false;
	if (!belongs_to_object(finder, &candidate.elf, link)) {
		finder->problem =
			arena_format(finder->arena, "%s was not used, as its %s does not match",
				     path, finder->object->build_id.size ? "build id" : "checksum");
		return false;
	}
	owned_elf_move(best, &candidate);
	return has_debug_info;
}

bool find_debug_file(struct file_finder *finder, const struct elf_file *binary,
		     struct owned_elf *found)
{
	struct debug_link link = read_debug_link(binary);
	AUTO_VECTOR text_list candidates = {0};
	size_t usual = list_debug_paths(&candidates, finder, link);
	vector_each(path, &candidates)
		if (consider(finder, file_open_regular(*path), *path, link, found))
			return true;
	const struct code_object *object = finder->object;
	/* The copy on this machine may be stripped, and the one that ran not. */
	if (binary->size < object->stamp.size &&
	    consider(finder, search_fetch(finder->search, object, NULL, true), object->path, link,
		     found))
		return true;
	for (const char **path = candidates.items; path < candidates.items + usual; path++)
		if (consider(finder, search_fetch(finder->search, object, *path, true), *path, link,
			     found))
			return true;

	const char *download_problem = NULL;
	int fd = debuginfod_open_debug_file(finder->search, finder->object->build_id,
					    &download_problem);
	if (consider(finder, fd, "the download from debuginfod", link, found))
		found->is_downloaded = true;
	finder->problem = finder->problem ?: download_problem;
	return found->elf.elf != NULL;
}

static bool open_if_it_has(struct owned_elf *file, int fd, struct bytes build_id)
{
	if (owned_elf_open(file, fd) && !bytes_equal(file->elf.build_id, build_id))
		owned_elf_deinit(file);
	return file->elf.elf != NULL;
}

bool find_supplement(struct file_finder *finder, const struct elf_file *debug,
		     struct owned_elf *found)
{
	struct cursor link =
		cursor_over(elf_section_bytes(elf_section_named(debug, ".gnu_debugaltlink")));
	const char *name = take_cstr(&link);
	struct bytes build_id = take_bytes(&link, cursor_left(&link));
	if (!build_id.size)
		return true;

	AUTO_FREE char *handle = must_format("/proc/self/fd/%d", debug->fd);
	AUTO_FREE char *debug_path = realpath(handle, NULL);
	AUTO_FREE char *home = path_folder(debug_path ?: finder->object->path);
	AUTO_VECTOR text_list candidates = {0};
	vector_push(&candidates,
		    *name == '/' ? name : arena_format(finder->arena, "%s/%s", home, name));
	add_build_id_paths(&candidates, finder, build_id);
	vector_each(folder, &finder->search->binary_folders)
		search_add_tails(&candidates, finder->arena, *folder, name, "");
	vector_each(path, &candidates)
		if (open_if_it_has(found, file_open_regular(*path), build_id))
			return true;
	if (open_if_it_has(found, search_fetch(finder->search, finder->object, name, true),
			   build_id) ||
	    open_if_it_has(found,
			   debuginfod_open_debug_file(finder->search, build_id, &finder->problem),
			   build_id))
		return true;
	finder->problem = arena_format(
		finder->arena, "part of its debug information is in %s, which was not found", name);
	return false;
}
