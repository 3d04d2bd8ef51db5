#include "query/source_lines.h"

#include "base/text.h"

void source_cache_deinit(struct source_cache *cache)
{
	map_deinit(&cache->lines_by_file);
}

/* GCC and Clang end a line at LF, CR LF and a lone CR, and skip a byte order mark. */
static struct source_lines split_lines(struct arena *arena, struct bytes text)
{
	AUTO_VECTOR text_list lines = {0};
	struct bytes mark = BYTES_LITERAL("\ufeff");
	for (size_t start = bytes_start_with(text, mark) ? mark.size : 0; start < text.size;) {
		size_t end = start;
		while (end < text.size && text.data[end] != '\n' && text.data[end] != '\r')
			end++;
		vector_push(&lines,
			    text_from_bytes(arena, bytes_of(text.data + start, end - start)));
		start = end + (bytes_start_with(bytes_of(text.data + end, text.size - end),
						BYTES_LITERAL("\r\n"))
				       ? 2
				       : 1);
	}
	return (struct source_lines){arena_copy_items(arena, &lines), lines.count};
}

struct error *source_cache_read(struct source_cache *cache, uint32_t id, struct source_lines *lines)
{
	struct source_lines *known = map_get_pointer(&cache->lines_by_file, id);
	if (!known) {
		const struct profile_file *file = &cache->profile->files.items[id];
		AUTO(buffer) struct buffer text = {0};
		if (file->part)
			TRY(part_read_source(file->part, file->id_in_part, &text));
		known = ARENA_NEW(cache->arena, struct source_lines, 1);
		*known = split_lines(cache->arena, buffer_bytes(&text));
		map_put_pointer(&cache->lines_by_file, id, known);
	}
	*lines = *known;
	return NULL;
}

void source_cache_add_warnings(const struct source_cache *cache, struct table *table)
{
	for (uint32_t id = 1; id < cache->profile->files.count; id++) {
		const struct profile_file *file = &cache->profile->files.items[id];
		if (!file->part || !map_get(&cache->lines_by_file, id))
			continue;
		const struct source_text *source =
			&file->part->files.items[file->id_in_part].source;
		if (source->newer_than_code)
			table_add_note(table,
				       "%s was changed after its code was built, so the text may "
				       "not match the line numbers. Rebuild and collect again.",
				       file->path);
		else if (source->found_at)
			table_add_note(table, "The text of %s is from %s.",
				       path_base_name(file->path),
				       text_made_valid(&table->arena, source->found_at));
	}
}
