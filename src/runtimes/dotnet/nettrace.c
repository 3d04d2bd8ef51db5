#include "runtimes/dotnet/nettrace.h"

#include "base/clock.h"
#include "base/text.h"

#define MAGIC BYTES_LITERAL("Nettrace\x14\0\0\0!FastSerialization.1")
#define OBJECT_START BYTES_LITERAL("\x05\x05\x01")

enum {
	TAG_NULL = 1,
	TAG_END = 6,
	TRACE_SIZE = 48,
	FREQUENCY_AT = 24,
	LARGEST_BLOCK = 16 << 20,
	LONGEST_TYPE_NAME = 64,
	ACTIVITY_SIZE = 16,
	IS_COMPRESSED = 1,
	OF_RUNDOWN = 1 << 16,
};

/* A field that an event leaves out is that of the one before. */
enum header_flag {
	HAS_METADATA = 1,
	HAS_SEQUENCE = 2,
	HAS_THREAD = 4,
	HAS_STACK = 8,
	HAS_ACTIVITY = 16,
	HAS_RELATED_ACTIVITY = 32,
	HAS_SIZE = 128,
};

struct header {
	uint32_t metadata, sequence;
	uint64_t writer, thread, time, size;
};

static void take_header(struct cursor *block, struct header *header)
{
	uint8_t flags = take_u8(block);
	if (flags & HAS_METADATA)
		header->metadata = take_uleb(block);
	if (flags & HAS_SEQUENCE) {
		header->sequence += take_uleb(block);
		header->writer = take_uleb(block);
		take_uleb(block); /* its CPU */
	}
	header->sequence += header->metadata != 0;
	if (flags & HAS_THREAD)
		header->thread = take_uleb(block);
	if (flags & HAS_STACK)
		take_uleb(block);
	header->time += take_uleb(block);
	take_bytes(block, flags & HAS_ACTIVITY ? ACTIVITY_SIZE : 0);
	take_bytes(block, flags & HAS_RELATED_ACTIVITY ? ACTIVITY_SIZE : 0);
	if (flags & HAS_SIZE)
		header->size = take_uleb(block);
}

static void read_metadata(struct nettrace *stream, struct bytes payload)
{
	struct cursor cursor = cursor_over(payload);
	AUTO(buffer) struct buffer provider = {0};
	uint32_t metadata = take_u32(&cursor);
	take_wide_text(&cursor, &provider);
	uint32_t id = take_u32(&cursor);
	bool is_live = text_equal(buffer_text(&provider), "Microsoft-Windows-DotNETRuntime");
	bool is_rundown =
		text_equal(buffer_text(&provider), "Microsoft-Windows-DotNETRuntimeRundown");
	if (text_equal(buffer_text(&provider), "Microsoft-DotNETCore-EventPipe"))
		map_put(&stream->id_by_metadata, metadata, CLR_SESSION_END);
	static const uint8_t ids[][2] = {
#define X(name, id, rundown_id) {id, rundown_id},
		CLR_EVENTS(X)
#undef X
	};
	array_each(pair, ids)
		if (id && (is_live || is_rundown) && id == (*pair)[is_rundown])
			map_put(&stream->id_by_metadata, metadata,
				(*pair)[0] | (is_rundown ? OF_RUNDOWN : 0));
}

static void read_event(struct nettrace *stream, const struct header *header, struct bytes payload,
		       struct event_batch *batch)
{
	uint64_t last = map_get(&stream->sequence_by_thread, header->writer);
	/* A new thread with an old one's id counts from 1 again. */
	stream->lost_events += header->sequence > last ? header->sequence - last - 1 : 0;
	map_put(&stream->sequence_by_thread, header->writer, header->sequence ?: 1);
	uint32_t id = map_get(&stream->id_by_metadata, header->metadata);
	uint64_t time = (__uint128_t)header->time * NS_PER_SECOND / stream->frequency;
	if (id)
		event_batch_add(batch, (struct clr_event){id % OF_RUNDOWN, id & OF_RUNDOWN,
							  header->thread, time, payload});
}

static bool read_block(struct nettrace *stream, struct bytes bytes, struct event_batch *batch)
{
	struct cursor block = cursor_over(bytes);
	uint16_t header_size = take_u16(&block);
	if (!(take_u16(&block) & IS_COMPRESSED))
		return false;
	block = cursor_at(bytes, header_size);
	for (struct header header = {0}; cursor_left(&block);) {
		take_header(&block, &header);
		struct bytes payload = take_bytes(&block, header.size);
		if (!block.failed && header.metadata)
			read_event(stream, &header, payload, batch);
		else if (!block.failed)
			read_metadata(stream, payload);
	}
	return !block.failed;
}

/* Leaves the cursor failed if the object is not all there. Returns whether it is sound so far. */
static bool read_object(struct nettrace *stream, struct cursor *cursor, struct event_batch *batch)
{
	struct bytes start = take_bytes(cursor, OBJECT_START.size);
	if (!cursor->failed && !bytes_equal(start, OBJECT_START))
		return false;
	take_u64(cursor); /* its versions */
	uint32_t name_size = take_u32(cursor);
	struct bytes name = take_bytes(cursor, name_size);
	take_u8(cursor);
	bool is_trace = bytes_equal(name, BYTES_LITERAL("Trace"));
	uint32_t size = is_trace ? TRACE_SIZE : take_u32(cursor);
	take_bytes(cursor, is_trace ? 0 : -(stream->position + cursor->offset) % 4);
	struct bytes contents = take_bytes(cursor, size);
	uint8_t end = take_u8(cursor);
	if (cursor->failed)
		return name_size <= LONGEST_TYPE_NAME && size <= LARGEST_BLOCK;
	if (end != TAG_END)
		return false;
	struct cursor frequency = cursor_at(contents, FREQUENCY_AT);
	stream->frequency = is_trace ? take_u64(&frequency) : stream->frequency;
	if (is_trace || !stream->frequency)
		return stream->frequency;
	bool has_events = bytes_equal(name, BYTES_LITERAL("EventBlock")) ||
			  bytes_equal(name, BYTES_LITERAL("MetadataBlock"));
	return !has_events || read_block(stream, contents, batch);
}

void nettrace_read(struct nettrace *stream, struct event_batch *batch)
{
	struct cursor cursor = cursor_over(buffer_bytes(&stream->unread));
	size_t done = 0;
	while (cursor_left(&cursor) && !stream->has_ended && !stream->is_damaged) {
		if (!stream->position && !done)
			stream->is_damaged = !bytes_equal(take_bytes(&cursor, MAGIC.size), MAGIC) &&
					     !cursor.failed;
		else if (cursor.bytes.data[done] == TAG_NULL)
			stream->has_ended = true;
		else
			stream->is_damaged = !read_object(stream, &cursor, batch);
		done = cursor.failed ? done : cursor.offset;
	}
	buffer_drop_front(&stream->unread, done);
	stream->position += done;
}

void nettrace_deinit(struct nettrace *stream)
{
	buffer_deinit(&stream->unread);
	map_deinit(&stream->id_by_metadata);
	map_deinit(&stream->sequence_by_thread);
	*stream = (struct nettrace){0};
}
