#include "collector/generated.h"

/* They are never freed, and a program may make up names without end. */
enum {
	MOST_SHARED_FUNCTIONS = 1 << 16
};

static struct mapped_object *object_of(const struct generated *generated, object_id local_id)
{
	return objects_get(&generated->unwinder->objects, local_id);
}

static struct mapped_object *announce(const struct generated *generated,
				      const struct code_object *code)
{
	struct mapped_object *object = objects_add(&generated->unwinder->objects, *code, -1);
	object->record.root = generated->root;
	object->record.owner = generated->owner;
	stacks_announce_object(&generated->unwinder->stacks, object);
	/* Its texts were borrowed. */
	object->record = (struct code_object){object->record.id, code->kind};
	return object;
}

/* Or a program that is run again and again would add the same functions without end. 0 if full. */
static object_id shared_function(const struct generated *generated, const struct code_object *code)
{
	struct objects *objects = &generated->unwinder->objects;
	AUTO(buffer) struct buffer identity = {0};
	array_each(text, ((const char *const[]){code->path, code->symbol ?: code->function,
						code->source_file}))
		put_cstr(&identity, *text);
	put_uleb(&identity, pack_pair(code->line, code->flags));
	put_uleb(&identity, generated->owner);
	put_bytes(&identity, code->line_table);
	uint32_t key = interner_find(&objects->function_identities, buffer_bytes(&identity));
	if (key)
		return objects->shared_functions.items[key - 1];
	if (objects->shared_functions.count == MOST_SHARED_FUNCTIONS)
		return 0;
	interner_add(&objects->function_identities, buffer_bytes(&identity), NULL);
	return *vector_push(&objects->shared_functions, announce(generated, code)->local_id);
}

static object_id add_code(void *context, const struct code_object *code)
{
	struct generated *generated = context;
	/* The same path in another container is another file. */
	bool may_share = code->kind == OBJECT_INTERPRETED && !generated->root;
	return (may_share ? shared_function(generated, code) : 0)
		       ?: *vector_push(&generated->added, announce(generated, code)->local_id);
}

static void describe_code(void *context, object_id id, const struct code_object *code)
{
	const struct generated *generated = context;
	struct code_object record = *code;
	record.id = object_of(generated, id)->record.id;
	if (code->assembly) {
		struct mapped_object *assembly = object_of(generated, code->assembly);
		if (!assembly->record.id)
			stacks_announce_object(&generated->unwinder->stacks, assembly);
		record.assembly = assembly->record.id;
		record.path = assembly->record.path;
	}
	if (record.il_map.size >= CAPTURE_RECORD_LIMIT / 2)
		record.il_map.size = 0;
	capture_write_object(generated->unwinder->stacks.writer, &record, -1);
}

static bool has_frame(void *generated, struct frame frame)
{
	return map_get(&object_of(generated, frame.object)->frame_by_address, frame.address.v);
}

/* With the id that the host knows. */
static struct method_line as_announced(const struct generated *generated, struct method_line place)
{
	place.method = place.method ? object_of(generated, place.method)->record.id : 0;
	return place;
}

static void add_frame(void *context, struct frame frame, const struct method_line *lines,
		      size_t depth)
{
	const struct generated *generated = context;
	AUTO(buffer) struct buffer encoded = {0};
	for (size_t i = 0; i < depth; i++)
		put_method_line(&encoded, as_announced(generated, lines[i]));
	stacks_announce_frame(&generated->unwinder->stacks, object_of(generated, frame.object),
			      frame.address, buffer_bytes(&encoded));
}

static void add_listing(void *context, object_id code, const struct code_listing *listing)
{
	const struct generated *generated = context;
	struct code_listing announced = *listing;
	announced.lines = (typeof(announced.lines)){0};
	vector_each(line, &listing->lines)
		vector_push(
			&announced.lines,
			(struct listed_line){line->offset, as_announced(generated, line->place)});
	capture_write_listing(generated->unwinder->stacks.writer,
			      object_of(generated, code)->record.id, &announced);
	vector_free(&announced.lines);
}

struct runtime_host generated_host(struct generated *generated)
{
	return (struct runtime_host){generated, add_code,    has_frame,
				     add_frame, add_listing, .describe_code = describe_code};
}

void generated_release_code(const struct generated *generated)
{
	vector_each(id, &generated->added) {
		stacks_retire_object(&generated->unwinder->stacks, object_of(generated, *id));
		objects_release(&generated->unwinder->objects, *id);
	}
}

void generated_deinit(struct generated *generated)
{
	vector_free(&generated->added);
}
