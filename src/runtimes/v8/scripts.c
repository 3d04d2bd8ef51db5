#include "runtimes/v8/scripts.h"

#include "base/text.h"
#include "runtimes/unicode.h"

#define FILE_URL "file://"

enum {
	LONGEST_SOURCE = 64 << 20
};

struct line_finder {
	uint32_t position;
	VECTOR(struct line_start) starts;
};

/* Only at line feeds, as editors and the source view count them. */
static void find_lines(void *context, struct bytes units, size_t unit_size)
{
	struct line_finder *finder = context;
	const uint8_t *end = units.data + units.size;
	for (const uint8_t *at = units.data; (at = memchr(at, '\n', end - at)); at++) {
		size_t offset = at - units.data;
		if (unit_size == 1 || (offset % 2 == 0 && !at[1]))
			vector_push(&finder->starts,
				    (struct line_start){finder->position + offset / unit_size + 1});
	}
	finder->position += units.size / unit_size;
}

/* An ES module is named by a URL. */
static const char *path_of(struct arena *arena, const char *name)
{
	if (!text_starts_with(name, FILE_URL "/"))
		return arena_strdup(arena, *name ? name : "[eval]");
	AUTO(buffer) struct buffer path = {0};
	name += strlen(FILE_URL);
	put_percent_decoded(&path, bytes_of(name, strcspn(name, "?#")));
	return arena_strdup(arena, buffer_text(&path));
}

static struct v8_script *describe(struct isolate *isolate, uint64_t object)
{
	struct v8_heap *heap = isolate->heap;
	AUTO(buffer) struct buffer name = {0};
	struct line_finder finder = {0};
	uint64_t source = v8_word(heap, object, SCRIPT_SOURCE);
	uint64_t named = v8_word(heap, object, SCRIPT_NAME);
	vector_push(&finder.starts, (struct line_start){0});
	if (!v8_read_string(heap, source, LONGEST_SOURCE, find_lines, &finder) ||
	    finder.position == LONGEST_SOURCE)
		finder.starts.count = 0;
	const char *text = v8_text(heap, named, &name);
	/* Either may be young, and so have been moved meanwhile. */
	remote_forget(&heap->cached);
	struct v8_script *script = NULL;
	if (source && v8_word(heap, object, SCRIPT_SOURCE) == source &&
	    v8_word(heap, object, SCRIPT_NAME) == named && v8_type(heap, source) >= 0 &&
	    v8_type(heap, named) >= 0) {
		script = ARENA_NEW(&isolate->arena, struct v8_script, 1);
		*script = (struct v8_script){
			path_of(&isolate->arena, text),
			text_starts_with(text, "node:"),
			1 + smi_value(v8_word(heap, object, SCRIPT_FIRST_LINE)),
			{arena_copy_items(&isolate->arena, &finder.starts), finder.starts.count}};
	}
	vector_free(&finder.starts);
	return script;
}

const struct v8_script *scripts_find(struct isolate *isolate, uint64_t script)
{
	if (v8_type(isolate->heap, script) != isolate->heap->layout.types.script)
		return NULL;
	uint64_t id = v8_word(isolate->heap, script, SCRIPT_ID);
	struct v8_script *found = map_get_pointer(&isolate->script_by_id, id);
	if (!found && (found = describe(isolate, script)))
		map_put_pointer(&isolate->script_by_id, id, found);
	return found;
}

uint32_t script_line_at(const struct v8_script *script, int64_t position)
{
	const struct line_start *start = vector_floor(&script->lines, position, position);
	return start ? script->first_line + (start - script->lines.items) : 0;
}
