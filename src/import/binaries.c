#include "import/binaries.h"

#include <sys/stat.h>

#include "base/text.h"
#include "collector/mapped_file.h"

static bool has_build_id(int fd, struct bytes wanted)
{
	AUTO(elf_file) struct elf_file file = {0};
	error_free(elf_file_open(&file, fd));
	for (size_t i = file.build_id.size; i < wanted.size; i++)
		if (wanted.data[i])
			return false;
	/* perf keeps only the first 20 bytes of a longer one. */
	size_t size = MIN(file.build_id.size, wanted.size);
	return size && bytes_equal(bytes_up_to(file.build_id, size), bytes_up_to(wanted, size));
}

/* A linker's new file often gets the inode of the one that it replaces. */
static bool is_unchanged(const struct transcript *transcript, int fd, uint64_t inode)
{
	struct stat status;
	return fstat(fd, &status) == 0 && (!inode || (uint32_t)status.st_ino == (uint32_t)inode) &&
	       file_stamp(fd).modified <= transcript->input->modified;
}

/* perf record keeps a copy of each file that has samples. */
static void add_places_in_cache(text_list *places, struct arena *arena, struct bytes build_id)
{
	AUTO(buffer) struct buffer hex = {0};
	put_hex(&hex, build_id);
	const char *digits = buffer_text(&hex), *home = getenv("HOME");
	array_each(name, ((const char *const[]){"elf", "vdso"}))
		if (home && build_id.size > 1)
			vector_push(places, arena_format(arena, "%s/.debug/.build-id/%.2s/%s/%s",
							 home, digits, digits + 2, *name));
}

static int open_binary(struct transcript *transcript, struct binary_clue clue)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list places = {0};
	search_add_binary(&places, &arena, transcript->request->search, clue.path);
	add_places_in_cache(&places, &arena, clue.build_id);
	vector_each(place, &places) {
		bool is_in_place = place == places.items;
		AUTO_CLOSE int fd = file_open_regular(*place);
		if (fd >= 0 && (clue.build_id.size ? has_build_id(fd, clue.build_id)
						   : !is_in_place || is_unchanged(transcript, fd,
										  clue.inode))) {
			if (!is_in_place && !clue.build_id.size)
				transcript_note(
					transcript,
					"%s is taken for %s unchecked, as the recording has "
					"no build id for that.",
					*place, clue.path);
			return take_descriptor(&fd);
		}
	}
	return -1;
}

static int open_vdso(struct transcript *transcript, struct binary_clue clue)
{
	AUTO_CLOSE int ours = mapped_file_of_vdso();
	if (ours >= 0 && (!clue.build_id.size || has_build_id(ours, clue.build_id)))
		return take_descriptor(&ours);
	return clue.build_id.size ? open_binary(transcript, clue) : -1;
}

struct mapped_object *binary_of(struct transcript *transcript, struct binary_clue clue)
{
	struct objects *objects = &transcript->unwinder.objects;
	AUTO(buffer) struct buffer key = {0};
	put_u8(&key, OBJECT_NATIVE);
	put_cstr(&key, clue.path);
	put_uleb(&key, clue.build_id.size ? 0 : clue.inode);
	put_bytes(&key, clue.build_id);
	uint32_t id = interner_add(&objects->identities, buffer_bytes(&key), NULL);
	if (map_get(&objects->by_identity, id))
		return map_get_pointer(&objects->by_identity, id);
	bool is_vdso = text_equal(clue.path, "[vdso]");
	int fd = (is_vdso ? open_vdso : open_binary)(transcript, clue);
	struct code_object record = {.kind = fd < 0    ? OBJECT_UNREADABLE
					     : is_vdso ? OBJECT_VDSO
						       : OBJECT_NATIVE,
				     .path = arena_strdup(&objects->arena, clue.path)};
	if (fd < 0)
		record.problem = access(clue.path, R_OK) < 0 ? "the file is not here"
				 : clue.build_id.size	     ? "the file here is another build"
						      : "the file here may not be the one that ran";
	struct mapped_object *object = objects_add(objects, record, fd);
	map_put_pointer(&objects->by_identity, id, object);
	return object;
}

struct frame frame_in_binary(struct mapped_object *object, uint64_t file_offset)
{
	struct frame frame = {object->local_id,
			      {object->record.kind == OBJECT_UNKNOWN ? 0 : file_offset}};
	if (object_unwind_table(object) &&
	    !elf_code_address(&object->file, file_offset, &frame.address))
		frame.object = 0;
	return frame;
}
