#include "windows/recorder.h"

void recorder_write(struct recorder *recorder, struct record record)
{
	capture_write(recorder->journal.writer, &record);
}

object_id recorder_add_object(struct recorder *recorder, struct code_object object)
{
	vector_push(&recorder->frame_by_address, (struct map){0});
	object.id = recorder->frame_by_address.count;
	pthread_mutex_lock(&recorder->lock);
	if (object.kind == OBJECT_ASSEMBLY)
		map_put_pointer(&recorder->path_by_object, object.id,
				arena_strdup(&recorder->arena, object.path));
	pthread_mutex_unlock(&recorder->lock);
	capture_write_object(recorder->journal.writer, &object, -1);
	return object.id;
}

int recorder_open_file(struct recorder *recorder, object_id object)
{
	pthread_mutex_lock(&recorder->lock);
	const char *path = map_get_pointer(&recorder->path_by_object, object);
	pthread_mutex_unlock(&recorder->lock);
	return path ? file_open_regular(path) : -1;
}

/* 0 if it is new. */
static frame_id find_frame(const struct recorder *recorder, struct frame frame)
{
	return map_get(&recorder->frame_by_address.items[frame.object - 1], frame.address.v);
}

frame_id recorder_add_frame(struct recorder *recorder, struct frame frame,
			    const struct method_line *places, size_t depth)
{
	AUTO(buffer) struct buffer lines = {0};
	for (size_t i = 0; i < depth; i++)
		put_method_line(&lines, places[i]);
	recorder_write(recorder,
		       (struct record){RECORD_FRAME, .frame = {frame, buffer_bytes(&lines)}});
	map_put(&recorder->frame_by_address.items[frame.object - 1], frame.address.v,
		++recorder->frames);
	return recorder->frames;
}

frame_id recorder_intern_frame(struct recorder *recorder, struct frame frame)
{
	return find_frame(recorder, frame) ?: recorder_add_frame(recorder, frame, NULL, 0);
}

stack_id recorder_intern_call(struct recorder *recorder, struct stack stack)
{
	return capture_intern_stack(recorder->journal.writer, &recorder->stack_ids, stack);
}

stack_id recorder_truncation(struct recorder *recorder, enum walk_end end)
{
	if (end != WALK_AT_ROOT && !recorder->truncations[end]) {
		const char *name = arena_format(&recorder->arena, TRUNCATION_PREFIX "%s]",
						walk_end_reason(end));
		struct frame mark = {recorder_add_object(
			recorder,
			(struct code_object){.kind = OBJECT_TRUNCATION, .function = name})};
		recorder->truncations[end] = recorder_intern_call(
			recorder, (struct stack){0, recorder_intern_frame(recorder, mark)});
	}
	return recorder->truncations[end];
}

subject_id recorder_intern_subject(struct recorder *recorder, struct subject subject)
{
	AUTO_FREE char *name =
		must_format("%s %u %s", subject.kind, subject.sync_kind, subject.name ?: "");
	uint32_t key = interner_add(&recorder->names, bytes_of_text(name), NULL);
	if (!map_get(&recorder->subject_by_name, key))
		map_put(&recorder->subject_by_name, key,
			journal_add_subject(&recorder->journal, subject));
	return map_get(&recorder->subject_by_name, key);
}
