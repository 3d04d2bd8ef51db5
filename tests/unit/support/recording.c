#include "support/recording.h"

#include <sys/stat.h>

#include "support/unit.h"

void recording_init(struct recording *recording)
{
	*recording = (struct recording){0};
	capture_writer_init(&recording->writer, -1);
	recorder_init(&recording->recorder, &recording->writer);
	recording->sink = recorder_sink(&recording->recorder);
}

void recording_deinit(struct recording *recording)
{
	recorder_deinit(&recording->recorder);
	capture_writer_deinit(&recording->writer);
	capture_reader_deinit(&recording->reader);
	arena_deinit(&recording->arena);
	vector_free(&recording->processes);
	vector_free(&recording->threads);
	vector_free(&recording->objects);
	vector_free(&recording->frames);
	vector_free(&recording->stacks);
	vector_free(&recording->path);
}

#define STORE_BY_ID(vector, item)                                       \
	do {                                                            \
		require((item).id && (item).id <= (vector)->count + 1); \
		vector_extend_to(vector, (item).id);                    \
		(vector)->items[(item).id - 1] = item;                  \
	} while (0)

static void keep(struct recording *recording, struct record *record)
{
	struct arena *arena = &recording->arena;
	struct code_object *object = &record->object.object;
	switch (record->type) {
	case RECORD_PROCESS:
		record->process.name = arena_strdup(arena, record->process.name);
		STORE_BY_ID(&recording->processes, record->process);
		break;
	case RECORD_THREAD:
		assert_in_range(record->thread.process, 1, recording->processes.count);
		record->thread.name = arena_strdup(arena, record->thread.name);
		STORE_BY_ID(&recording->threads, record->thread);
		break;
	case RECORD_OBJECT:
		object->path = arena_strdup(arena, object->path);
		object->function = arena_strdup(arena, object->function);
		object->problem = arena_strdup(arena, object->problem);
		object->build_id = arena_copy_bytes(arena, object->build_id);
		STORE_BY_ID(&recording->objects, *object);
		break;
	case RECORD_FRAME:
		assert_in_range(record->frame.frame.object, 1, recording->objects.count);
		vector_push(&recording->frames, record->frame.frame);
		break;
	case RECORD_STACK:
		assert_in_range(record->stack.frame, 1, recording->frames.count);
		assert_in_range(record->stack.callers, 0, recording->stacks.count);
		vector_push(&recording->stacks, record->stack);
		break;
	case RECORD_EVENT:
		assert_in_range(record->event.thread, 1, recording->threads.count);
		assert_in_range(record->event.stack, 1, recording->stacks.count);
		recording->event = record->event;
		break;
	default:
		break;
	}
}

static void read_stream(struct recording *recording)
{
	capture_feed(&recording->reader, buffer_bytes(&recording->writer.unsent));
	recording->writer.unsent.count = 0;
	struct record record;
	for (bool found = true; found;) {
		assert_no_error(capture_next(&recording->reader, &record, &found));
		if (found)
			keep(recording, &record);
	}
}

void recording_task(struct recording *recording, struct task_news news)
{
	recording->sink.task(recording->sink.context, &news);
	read_stream(recording);
}

void recording_map(struct recording *recording, uint32_t pid, uint64_t start, const char *path)
{
	AUTO_FREE char *full_path = realpath(path, NULL);
	struct stat status;
	require(full_path && stat(full_path, &status) == 0);
	struct mapping_news news = {.pid = pid,
				    .start = {start},
				    .size = status.st_size,
				    .path = full_path,
				    .inode = status.st_ino};
	recording->sink.mapping(recording->sink.context, &news);
}

void recording_snapshot(struct recording *recording, const struct snapshot *snapshot)
{
	recording->sink.snapshot(recording->sink.context, snapshot);
	read_stream(recording);
	recording->path.count = 0;
	recording->truncation = "";
	for (stack_id id = recording->event.stack; id;) {
		struct stack stack = recording->stacks.items[id - 1];
		struct frame frame = recording->frames.items[stack.frame - 1];
		const struct code_object *object = recording_object(recording, frame);
		if (object->kind == OBJECT_TRUNCATION)
			recording->truncation = object->function;
		else
			vector_push(&recording->path, frame);
		id = stack.callers;
	}
}

const struct code_object *recording_object(const struct recording *recording, struct frame frame)
{
	return &recording->objects.items[frame.object - 1];
}
