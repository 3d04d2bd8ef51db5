#include "support/unit.h"

#include <sys/socket.h>

#include "base/text.h"
#include "capture/reader.h"
#include "capture/writer.h"

static const struct record one_of_each[] = {
	{RECORD_FACT, .fact = {"key", NULL, UINT64_MAX}},
	{RECORD_PROCESS, .process = {1, 2, 3, "name", 4}},
	{RECORD_THREAD, .thread = {1, 2, UINT32_MAX, "na\xffme", 4, 5}},
	{RECORD_OBJECT,
	 .object = {{1, 2, "path", "function", "problem", {(const uint8_t *)"a\0b", 3}, {3, 4}}}},
	{RECORD_FRAME, .frame = {{1, {0xffffffff81000000}}, {(const uint8_t *)"\1\7", 2}}},
	{RECORD_STACK, .stack = {0, 1}},
	{RECORD_SERIES, .series = {1, 2, "key", "title", "unit"}},
	{RECORD_SUBJECT, .subject = {1, "kind", "name"}},
	{RECORD_EVENT, .event = {1, 2, 3, 4, 5, 6, 7, 8}},
	{RECORD_FAILURE, .failure = {1, "message", "remedy"}},
	{RECORD_ECHO},
	{RECORD_ABILITY, .ability = {.engine = "perf", .refusal = "refusal", .remedy = "remedy"}},
	{RECORD_CODE, .code = {1, {2}, {(const uint8_t *)"\xc3", 1}, .isa = 1}},
	{RECORD_RETIREMENT, .retired = 1},
	{REQUEST_START, .plan = {{(const uint8_t *)"ls\0-l", 6}, "perf", 1, 2}},
	{REQUEST_STOP},
	{REQUEST_SIGNAL, .signal = 15},
	{REQUEST_PAUSE, .is_for_good = 1},
	{REQUEST_RESUME},
	{REQUEST_MARK, .mark = "mark"},
	{REQUEST_ECHO},
	{REQUEST_PROBE},
};

static void write_one_of_each(struct capture_writer *writer)
{
	capture_writer_init(writer, -1);
	array_each(record, one_of_each)
		capture_write(writer, record);
}

static bool next(struct capture_reader *reader, struct record *record)
{
	bool found;
	assert_no_error(capture_next(reader, record, &found));
	return found;
}

TEST(any_split_gives_the_same_records)
{
	AUTO(capture_writer) struct capture_writer original;
	size_t types = 0;
	for (uint64_t type = 0; type < RECORD_TYPE_END; type++)
		types += record_type_is_known(type);
	assert_int_equal(ARRAY_SIZE(one_of_each), types);
	write_one_of_each(&original);
	struct bytes stream = buffer_bytes(&original.unsent);
	for (size_t piece = 1; piece <= stream.size; piece++) {
		AUTO(capture_reader) struct capture_reader reader = {0};
		AUTO(capture_writer) struct capture_writer copy;
		capture_writer_init(&copy, -1);
		for (size_t at = 0; at < stream.size; at += piece) {
			capture_feed(&reader,
				     bytes_of(stream.data + at, MIN(piece, stream.size - at)));
			for (struct record record; next(&reader, &record);)
				capture_write(&copy, &record);
		}
		assert_true(bytes_equal(buffer_bytes(&copy.unsent), stream));
	}
}

TEST(stack_that_was_forgotten_is_sent_again_with_a_new_id)
{
	AUTO(capture_writer) struct capture_writer writer;
	capture_writer_init(&writer, -1);
	struct stack_ids ids = {.most_remembered = 2};
	const struct {
		frame_id frame;
		stack_id id;
	} turns[] = {{1, 1}, {2, 2}, {1, 1}, {3, 3}, {1, 4}, {3, 3}};
	array_each(turn, turns)
		assert_int_equal(
			capture_intern_stack(&writer, &ids, (struct stack){0, turn->frame}),
			turn->id);
	map_deinit(&ids.by_key);
}

#define HEADER CAPTURE_MAGIC "\x01"

/* Streams that are already written must stay readable, so these bytes may never change. */
TEST(the_bytes_of_version_1)
{
	AUTO(capture_reader) struct capture_reader reader = {0};
	capture_feed(&reader, BYTES_LITERAL(HEADER "\x09\x09\x04\x81\x01\x03\x05\x06\x08\x02\x07"
						   "\x01\x04k\0\0\x2a"));
	struct record record;
	require(next(&reader, &record) && record.type == RECORD_EVENT);
	const struct event *event = &record.event;
	assert_true(event->time == 129 && event->duration == 2 && event->value == 3 &&
		    event->series == 4 && event->thread == 5 && event->stack == 6 &&
		    event->subject == 7 && event->cpu == 8);
	require(next(&reader, &record) && record.type == RECORD_FACT);
	assert_true(text_equal(record.fact.key, "k") && !record.fact.text &&
		    record.fact.number == 42);
}

TEST(older_and_newer_writers_are_understood)
{
	AUTO(capture_reader) struct capture_reader reader = {0};
	capture_feed(&reader, BYTES_LITERAL(HEADER));
	capture_feed(&reader, BYTES(31, 1, 0xff, 0xff, 0x7f, 0));     /* unknown types */
	capture_feed(&reader, BYTES(RECORD_STACK, 4, 1, 2, 3, 0xff)); /* unknown fields */
	capture_feed(&reader, BYTES(RECORD_STACK, 1, 9));	      /* a field fewer */
	struct record record;
	assert_true(next(&reader, &record) && record.stack.callers == 1 && record.stack.frame == 2);
	assert_true(next(&reader, &record) && record.stack.callers == 9 && record.stack.frame == 0);
	assert_false(next(&reader, &record));
}

static struct error *read_all(struct bytes stream, size_t *count)
{
	AUTO(capture_reader) struct capture_reader reader = {0};
	capture_feed(&reader, stream);
	struct record record;
	for (bool found = true; found; *count += found)
		TRY(capture_next(&reader, &record, &found));
	return NULL;
}

static void assert_refused(struct bytes stream, const char *words)
{
	assert_error_says(read_all(stream, &(size_t){0}), words);
}

TEST(damage_is_named)
{
	assert_refused(BYTES_LITERAL("Welcome to the server!\n"), "does not start as");
	assert_refused(BYTES_LITERAL(CAPTURE_MAGIC "\x02"), "another version");
	assert_refused(BYTES_LITERAL(HEADER "\x06\xff\xff\xff\x7f"), "impossible size");
	assert_refused(BYTES_LITERAL(HEADER "\x06\x01\x80"), "malformed");
	assert_refused(BYTES_LITERAL(HEADER "\x06\x05\xff\xff\xff\xff\x7f"), "malformed");
	assert_refused(BYTES_LITERAL(HEADER "\x01\x03key"), "malformed");
	AUTO(buffer) struct buffer endless = {0};
	put_text(&endless, HEADER);
	for (int i = 0; i < 20; i++)
		put_u8(&endless, 0xff);
	assert_refused(buffer_bytes(&endless), "impossible size");
}

TEST(damage_spares_the_records_before_it)
{
	AUTO(capture_writer) struct capture_writer writer;
	write_one_of_each(&writer);
	struct buffer *stream = &writer.unsent;
	for (size_t at = 0; at < stream->count; at++) {
		size_t before = 0;
		assert_no_error(read_all(bytes_of(stream->items, at), &before));
		for (int flip = 1; flip < 256; flip++) {
			size_t count = 0;
			stream->items[at] ^= flip;
			error_free(read_all(buffer_bytes(stream), &count));
			stream->items[at] ^= flip;
			assert_true(count >= before);
		}
	}
}

struct connection {
	int ends[2];
	struct capture_writer writer;
	struct capture_reader reader;
};

static void connection_init(struct connection *connection)
{
	*connection = (struct connection){0};
	require(socketpair(AF_UNIX, SOCK_STREAM, 0, connection->ends) == 0);
	capture_writer_init(&connection->writer, connection->ends[0]);
}

static void connection_deinit(struct connection *connection)
{
	capture_writer_deinit(&connection->writer);
	capture_reader_deinit(&connection->reader);
	array_each(end, connection->ends)
		close_descriptor(end);
}

static void carry_one(struct connection *connection, struct record *record)
{
	while (!next(&connection->reader, record)) {
		assert_no_error(capture_flush(&connection->writer, SIZE_MAX));
		assert_no_error(capture_receive(&connection->reader, connection->ends[1]));
	}
}

TEST(each_descriptor_arrives_with_its_object)
{
	AUTO(connection) struct connection connection;
	connection_init(&connection);
	/* A file's size is the id of its object, and every third object has none. */
	static const uint8_t filler[5 * CAPTURE_FILES_PER_MESSAGE];
	int files[ARRAY_SIZE(filler)];
	for (object_id id = 0; id < ARRAY_SIZE(files); id++) {
		files[id] = id % 3 ? file_holding(bytes_of(filler, id)) : -1;
		capture_write_object(&connection.writer, &(struct code_object){id}, files[id]);
	}
	for (object_id id = 0; id < ARRAY_SIZE(files); id++) {
		struct record record;
		carry_one(&connection, &record);
		AUTO_CLOSE int file = capture_take_file(&connection.reader, &record.object);
		assert_int_equal(record.object.object.id, id);
		assert_int_equal(file_stamp(file).size, id % 3 ? id : 0);
		close_descriptor(&files[id]);
	}
}

TEST(slow_reader_loses_nothing)
{
	AUTO(connection) struct connection connection;
	connection_init(&connection);
	const uint64_t count = 200000;
	for (uint64_t i = 0; i < count; i++)
		capture_write_number(&connection.writer, FACT_end_time, i);
	assert_no_error(capture_flush(&connection.writer, SIZE_MAX));
	assert_true(connection.writer.unsent.count > 0);
	for (uint64_t i = 0; i < count; i++) {
		struct record record;
		carry_one(&connection, &record);
		assert_int_equal(record.fact.number, i);
	}
}

TEST(peer_that_has_gone)
{
	AUTO(connection) struct connection connection;
	connection_init(&connection);
	close_descriptor(&connection.ends[1]);
	assert_error_says(capture_flush(&connection.writer, 0), "cannot write");
	assert_no_error(capture_receive(&connection.reader, connection.ends[0]));
	assert_true(connection.reader.at_end);
}

RUN_TESTS(cmocka_unit_test(stack_that_was_forgotten_is_sent_again_with_a_new_id),
	  cmocka_unit_test(any_split_gives_the_same_records),
	  cmocka_unit_test(the_bytes_of_version_1),
	  cmocka_unit_test(older_and_newer_writers_are_understood),
	  cmocka_unit_test(damage_is_named), cmocka_unit_test(damage_spares_the_records_before_it),
	  cmocka_unit_test(each_descriptor_arrives_with_its_object),
	  cmocka_unit_test(slow_reader_loses_nothing), cmocka_unit_test(peer_that_has_gone))
