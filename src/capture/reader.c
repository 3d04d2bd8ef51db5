#include "capture/reader.h"

#include "base/cursor.h"

enum {
	LONGEST_RECORD_HEADER = 20
};

void capture_reader_deinit(struct capture_reader *reader)
{
	for (size_t i = reader->files_taken; i < reader->files.count; i++)
		close(reader->files.items[i]);
	vector_free(&reader->files);
	buffer_deinit(&reader->received);
}

void capture_feed(struct capture_reader *reader, struct bytes bytes)
{
	buffer_drop_front(&reader->received, reader->consumed);
	reader->consumed = 0;
	put_bytes(&reader->received, bytes);
}

struct error *capture_error(const char *what)
{
	return error_remedy(error_new("the capture stream %s", what),
			    "install attune and attune-collect from the same release");
}

static struct error *read_header(struct capture_reader *reader)
{
	struct cursor cursor = cursor_over(buffer_bytes(&reader->received));
	struct bytes magic = take_bytes(&cursor, strlen(CAPTURE_MAGIC));
	uint8_t version = take_u8(&cursor);
	if (cursor.failed)
		return NULL;
	if (!bytes_equal(magic, BYTES_LITERAL(CAPTURE_MAGIC)))
		return capture_error("does not start as one should");
	if (version != CAPTURE_VERSION)
		return capture_error("is of another version");
	reader->past_header = true;
	reader->consumed = cursor.offset;
	return NULL;
}

struct error *capture_next(struct capture_reader *reader, struct record *record, bool *found)
{
	*found = false;
	if (!reader->past_header)
		TRY(read_header(reader));
	while (reader->past_header) {
		struct cursor cursor = cursor_at(buffer_bytes(&reader->received), reader->consumed);
		bool header_is_whole = cursor_left(&cursor) >= LONGEST_RECORD_HEADER;
		uint64_t type = take_uleb(&cursor);
		uint64_t size = take_uleb(&cursor);
		if (cursor.failed ? header_is_whole : size > CAPTURE_RECORD_LIMIT)
			return capture_error("is damaged: a record has an impossible size");
		struct bytes fields = take_bytes(&cursor, size);
		if (cursor.failed)
			break;
		reader->consumed = cursor.offset;
		if (!record_type_is_known(type))
			continue;
		if (!record_decode(type, fields, record))
			return capture_error("is damaged: a record is malformed");
		*found = true;
		break;
	}
	return NULL;
}

int capture_take_file(struct capture_reader *reader, const struct object_record *record)
{
	if (!record->has_file || reader->files_taken == reader->files.count)
		return -1;
	return reader->files.items[reader->files_taken++];
}

struct error *capture_pass_on(struct capture_reader *reader, struct record_sink sink)
{
	for (;;) {
		struct record record;
		bool found;
		TRY(capture_next(reader, &record, &found));
		if (!found)
			return NULL;
		TRY(sink.accept(sink.context, &record,
				record.type == RECORD_OBJECT
					? capture_take_file(reader, &record.object)
					: -1));
	}
}

struct error *error_of_failure(const struct failure_record *failure)
{
	struct error *error = error_new("%s", failure->message ?: "the collector failed");
	if (failure->kind <= ERROR_PROGRAM_NOT_RUNNABLE)
		error->kind = failure->kind;
	return failure->remedy ? error_remedy(error, "%s", failure->remedy) : error;
}
