#include "symbols/source_file.h"

#include "symbols/debuginfod.h"

bool source_read_text(int fd, const struct code_object *object, struct arena *arena,
		      struct source_text *source)
{
	AUTO_CLOSE int file = fd;
	AUTO(buffer) struct buffer text = {0};
	struct file_stamp stamp = file_stamp(file);
	/* The files of /proc claim a size of 0, and some of them never end. */
	if (!stamp.size || stamp.size > LARGEST_SOURCE || !file_is_open_to(file, object->owner) ||
	    !file_read_all(file, LARGEST_SOURCE, &text))
		return false;
	source->text = arena_copy_bytes(arena, buffer_bytes(&text));
	/* The time of a copy tells nothing. */
	source->newer_than_code = !source->found_at && stamp.modified > object->stamp.modified;
	return true;
}

bool source_file_read(const char *path, const struct code_object *object,
		      const struct symbol_search *search, bool may_download, struct arena *arena,
		      struct source_text *source)
{
	*source = (struct source_text){.path = arena_strdup(arena, path)};
	const char *place = arena_format(arena, "%s%s", object->root ?: "", path);
	bool is_in_place = source_read_text(search->far ? search_fetch(search, object, path, false)
							: file_open_regular(place),
					    object, arena, source);
	if (is_in_place && !source->newer_than_code)
		return true;

	struct source_text copy = {.path = source->path};
	AUTO_VECTOR text_list candidates = {0};
	vector_each(folder, &search->source_folders)
		search_add_tails(&candidates, arena, *folder, path, "");
	if ((object->root || search->far) && !is_in_place)
		vector_push(&candidates, source->path);
	vector_each(candidate, &candidates) {
		copy.found_at = *candidate;
		if (source_read_text(search_open_source(search, *candidate), object, arena,
				     &copy) &&
		    !bytes_equal(copy.text, source->text)) {
			*source = copy;
			return true;
		}
	}
	copy.found_at = "debuginfod";
	if (may_download && source_read_text(debuginfod_open_source(search, object->build_id, path),
					     object, arena, &copy))
		*source = copy;
	return source->text.size > 0;
}
