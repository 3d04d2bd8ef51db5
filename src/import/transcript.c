#include "import/transcript.h"

#include <ctype.h>
#include <fcntl.h>

#include "base/text.h"

enum {
	BATCH_SIZE = 64 << 10,
	MOST_STACK_NODES = 16 << 20,
	MOST_OBJECTS = 1 << 20,
};

void transcript_init(struct transcript *transcript, const struct import_request *request,
		     const struct input *input, struct record_sink sink)
{
	struct capture_writer *writer = &transcript->writer;
	*transcript = (struct transcript){
		request,
		input,
		sink,
		.journal.writer = writer,
		.tasks.writer = writer,
		.unwinder = {&transcript->tasks, .stacks.writer = writer, .is_of_the_past = true}};
	capture_writer_init(writer, -1);
}

void transcript_deinit(struct transcript *transcript)
{
	tasks_deinit(&transcript->tasks);
	unwinder_deinit(&transcript->unwinder);
	capture_writer_deinit(&transcript->writer);
	capture_reader_deinit(&transcript->reader);
	interner_deinit(&transcript->keys);
	buffer_deinit(&transcript->notes);
	arena_deinit(&transcript->arena);
}

static struct error *hand_on(struct transcript *transcript)
{
	struct capture_reader *reader = &transcript->reader;
	struct capture_writer *writer = &transcript->writer;
	capture_feed(reader, buffer_bytes(&writer->unsent));
	vector_each(file, &writer->unsent_files)
		vector_push(&reader->files, fcntl(*file, F_DUPFD_CLOEXEC, 0));
	writer->unsent.count = writer->unsent_files.count = 0;
	return capture_pass_on(reader, transcript->sink);
}

struct error *transcript_go_on(struct transcript *transcript)
{
	if (transcript->unwinder.stacks.ids.count > MOST_STACK_NODES ||
	    transcript->unwinder.objects.all.count > MOST_OBJECTS)
		return error_remedy(
			error_new("%s has over 16 million distinct calls in its stacks, "
				  "or over a million functions",
				  transcript->input->name),
			"import a part of it, or a shorter recording");
	return transcript->writer.unsent.count >= BATCH_SIZE ? hand_on(transcript) : NULL;
}

struct error *transcript_finish(struct transcript *transcript, uint64_t start, uint64_t end)
{
	struct capture_writer *writer = &transcript->writer;
	if (transcript->input->is_cut)
		transcript_note(transcript, "The gzip file was cut off, and its end is missing.");
	if (transcript->notes.count)
		capture_write_text(writer, FACT_import_notes, buffer_text(&transcript->notes));
	capture_write_number(writer, FACT_start_time, start);
	capture_write_number(writer, FACT_end_time, end);
	capture_write_number(writer, FACT_finished, 1);
	return hand_on(transcript);
}

void transcript_note(struct transcript *transcript, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *note = must_vformat(format, arguments);
	va_end(arguments);
	put_format(&transcript->notes, "%s\n", note);
}

/* Reports give these a meaning that another tool's number of that name need not have. */
static bool is_reserved(const char *key)
{
	static const char *const keys[] = {METRIC_CALLS,
					   METRIC_ALLOCATIONS,
					   METRIC_PEAK_BYTES,
					   METRIC_TASK_COUNT,
					   SERIES_TASKS,
					   SERIES_FRAMES,
					   "wait_count",
					   "longest_wait",
					   "function",
					   "module",
					   "source_file",
					   "source_line",
					   "thread",
					   "process",
					   "cpu",
					   "depth",
					   "id",
					   "kind",
					   "children",
					   "threads",
					   "processes",
					   "smt"};
	array_each(reserved, keys)
		if (text_equal(key, *reserved))
			return true;
	return text_ends_with(key, "_time") || !isalpha((unsigned char)*key);
}

series_id transcript_add_series(struct transcript *transcript, const char *name, const char *unit,
				uint32_t flags)
{
	struct arena *arena = &transcript->arena;
	const char *stem = key_of_name(arena, name);
	stem = is_reserved(stem) ? arena_format(arena, "imported_%s", stem) : stem;
	struct series series = {0, EVENT_SAMPLE, stem, *name ? name : stem, unit, flags};
	for (unsigned number = 2; interner_find(&transcript->keys, bytes_of_text(series.key));
	     number++)
		series.key = arena_format(arena, "%s_%u", stem, number);
	interner_add(&transcript->keys, bytes_of_text(series.key), NULL);
	journal_send_series(&transcript->journal, &series);
	return series.id;
}

void transcript_declare_sums(struct transcript *transcript, const char *tool)
{
	capture_write_text(&transcript->writer, FACT_engine, tool);
	capture_write_number(&transcript->writer, FACT_only_sums, 1);
	capture_write_number(&transcript->writer, FACT_times_unknown, 1);
}

struct mapped_object *transcript_add_function(struct transcript *transcript,
					      struct code_object function)
{
	struct objects *objects = &transcript->unwinder.objects;
	AUTO(buffer) struct buffer key = {0};
	array_each(text, ((const char *const[]){function.path, function.function, function.symbol,
						function.source_file}))
		put_cstr(&key, *text);
	put_uleb(&key, pack_pair(function.kind, function.line));
	uint32_t id = interner_add(&objects->identities, buffer_bytes(&key), NULL);
	if (!map_get(&objects->by_identity, id)) {
		/* The file may name any path, so root reads only the sources that anyone may. */
		function.owner = UINT32_MAX;
		function.stamp.modified = transcript->input->modified;
		struct mapped_object *object = objects_add(objects, function, -1);
		stacks_announce_object(&transcript->unwinder.stacks, object);
		object->record = (struct code_object){object->record.id, function.kind};
		map_put_pointer(&objects->by_identity, id, object);
	}
	return map_get_pointer(&objects->by_identity, id);
}
