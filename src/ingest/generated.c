#include "ingest/generated.h"

#include "base/cursor.h"
#include "store/write.h"

struct generated_object {
	struct function_description function;
	struct arena texts;
};

static void free_object(struct generated_object *object)
{
	arena_deinit(&object->texts);
	free(object);
}

void generated_add_object(struct generated_objects *objects, struct store *store,
			  const struct code_object *object)
{
	struct generated_object *added = must_calloc(1, sizeof(*added));
	struct arena *texts = &added->texts;
	added->function = (struct function_description){
		arena_strdup(texts, object->function), arena_strdup(texts, object->symbol),
		arena_strdup(texts, object->source_file), object->line};
	map_put_pointer(&objects->by_id, object->id, added);
	store_put_symbol_status(
		store, object->id,
		(struct symbol_status){object->problem ? SYMBOLS_EXPORTED : SYMBOLS_LINES,
				       object->problem});
}

void generated_remove_object(struct generated_objects *objects, object_id id)
{
	free_object(map_get_pointer(&objects->by_id, id));
	map_remove(&objects->by_id, id);
}

/* Its function has no name if there is none. */
static struct location take_location(const struct generated_objects *objects, struct cursor *lines)
{
	uint64_t method = take_uleb(lines), line = take_uleb(lines);
	const struct generated_object *object = map_get_pointer(&objects->by_id, method);
	const struct function_description *function = object ? &object->function : NULL;
	lines->failed |= method && !function;
	return function ? (struct location){*function, function->file, function->file ? line : 0,
					    method}
			: (struct location){0};
}

bool generated_add_frame(struct generated_objects *objects, struct store *store, frame_id id,
			 const struct frame_record *frame)
{
	AUTO_VECTOR VECTOR(struct location) locations = {0};
	struct cursor lines = cursor_over(frame->lines);
	do
		vector_push(&locations, take_location(objects, &lines));
	while (cursor_left(&lines) && vector_last(&locations)->function.name);
	lines.failed |= !vector_last(&locations)->function.name;
	if (!lines.failed)
		store_put_names(store, frame->frame.object,
				&(struct named_frame){id, locations.items, locations.count});
	return !lines.failed;
}

bool generated_read_code(const struct generated_objects *objects, const struct code_record *code,
			 struct arena *arena, struct code_range *range)
{
	AUTO_VECTOR VECTOR(struct line_run) runs = {0};
	AUTO_VECTOR VECTOR(struct branch_target) targets = {0};
	struct cursor lines = cursor_over(code->lines), names = cursor_over(code->targets);
	while (cursor_left(&lines)) {
		uint32_t offset = take_uleb(&lines);
		struct location location = take_location(objects, &lines);
		vector_push(&runs, (struct line_run){offset, location.line, location.file});
	}
	while (cursor_left(&names)) {
		uint32_t offset = take_uleb(&names);
		vector_push(&targets, (struct branch_target){offset, take_cstr(&names)});
	}
	struct image_range whole = {code->start, {code->start.v + code->code.size}};
	*range = (struct code_range){code->start,
				     code->code,
				     arena_copy_items(arena, &runs),
				     runs.count,
				     arena_copy_items(arena, &targets),
				     targets.count,
				     whole,
				     code->isa};
	return code->isa < ISA_OTHER && !lines.failed && !names.failed &&
	       whole.end.v > whole.start.v;
}

void generated_objects_deinit(struct generated_objects *objects)
{
	map_each(entry, &objects->by_id)
		free_object(entry->pointer);
	map_deinit(&objects->by_id);
}
