#include "harness.h"

static void describe_code(void *objects, object_id id, const struct code_object *code)
{
	promise(id && id <= *(object_id *)objects);
	array_each(text,
		   ((const char *[]){code->path, code->function, code->tier, code->source_file}))
		touch_text(*text);
	touch(code->il_map);
}

static object_id add_code(void *objects, const struct code_object *code)
{
	describe_code(objects, ++*(object_id *)objects, code);
	return *(object_id *)objects;
}

static bool has_frame(void *objects, struct frame frame)
{
	promise(frame.object && frame.object <= *(object_id *)objects);
	return false;
}

static void add_frame(void *objects, struct frame frame, const struct method_line *lines,
		      size_t depth)
{
	has_frame(objects, frame);
	touch(bytes_of(lines, depth * sizeof(*lines)));
}

static void add_listing(void *objects, object_id code, const struct code_listing *listing)
{
	has_frame(objects, (struct frame){code});
	touch(buffer_bytes(&listing->code));
}

static void add_pause(void *objects, const struct gc_pause *pause)
{
	(void)objects;
	touch_text(pause->name);
}

static object_id find_assembly(void *objects, const char *path, struct bytes guid)
{
	touch(guid);
	return add_code(objects, &(struct code_object){.path = path});
}

static void add_span(void *objects, const struct thread_span *span)
{
	(void)objects;
	promise(span->role < THREAD_ROLE_END);
}

struct runtime_host attentive_host(object_id *objects)
{
	return (struct runtime_host){objects,	    add_code,	   has_frame,
				     add_frame,	    add_listing,   add_pause,
				     describe_code, find_assembly, add_span};
}
