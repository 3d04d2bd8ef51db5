#include "support/unit.h"

#include "runtimes/dotnet/catalogue.h"
#include "runtimes/dotnet/nettrace.h"

enum {
	START = 0x7f0000001000,
	METHOD = 0x7f0000900000,
	IS_DYNAMIC = 1
};

static void put_wide(struct buffer *out, const char *text)
{
	do
		put_u16(out, *text);
	while (*text++);
}

static void put_load(struct buffer *payload, uint64_t start, const char *name)
{
	put_bytes(payload, WORDS(METHOD, 1, start));
	put_bytes(payload, ARRAY_BYTES(uint32_t, 3000, 0, IS_DYNAMIC));
	put_wide(payload, "T");
	put_wide(payload, name);
}

static void load(struct catalogue *catalogue, uint64_t start, const char *name, uint64_t time,
		 bool is_of_rundown)
{
	AUTO(buffer) struct buffer payload = {0};
	put_load(&payload, start, name);
	require(catalogue_hear(catalogue, &(struct clr_event){CLR_METHOD_LOAD, is_of_rundown, 1,
							      time, buffer_bytes(&payload)}));
}

static void map(struct catalogue *catalogue, uint32_t il_offset)
{
	AUTO(buffer) struct buffer payload = {0};
	put_bytes(&payload, WORDS(METHOD, 0));
	put_bytes(&payload, BYTES(0, 2, 0));
	put_bytes(&payload, ARRAY_BYTES(uint32_t, il_offset, 0, 16, 0));
	catalogue_hear(catalogue,
		       &(struct clr_event){CLR_IL_MAP, false, 1, 0, buffer_bytes(&payload)});
}

static const char *name_at(const struct catalogue *catalogue, uint64_t address, uint64_t time)
{
	const struct compilation *found = catalogue_find(catalogue, address, time);
	return found ? found->name : "";
}

TEST(an_address_has_the_name_of_its_time)
{
	AUTO(catalogue) struct catalogue catalogue = {0};
	load(&catalogue, START, "listed", 50, true);
	load(&catalogue, START + 64, "second", 100, false);
	load(&catalogue, START + 8192, "new", 110, false);
	load(&catalogue, START + 8192, "new", 120, true);
	assert_string_equal(name_at(&catalogue, START + 2999, 10), "T::listed");
	assert_string_equal(name_at(&catalogue, START + 2999, 99), "T::listed");
	assert_string_equal(name_at(&catalogue, START + 2999, 100), "T::second");
	assert_string_equal(name_at(&catalogue, START + 3064, 100), "");
	assert_string_equal(name_at(&catalogue, START + 8192, 109), "");
	assert_string_equal(name_at(&catalogue, START + 8192, 115), "T::new");
}

TEST(a_map_may_come_before_its_method_or_after)
{
	for (int is_after = 0; is_after < 2; is_after++) {
		AUTO(catalogue) struct catalogue catalogue = {0};
		for (uint64_t tier = 1; tier <= 2; tier++) {
			if (!is_after)
				map(&catalogue, tier);
			load(&catalogue, START + tier * 4096, "twice", tier, false);
			if (is_after)
				map(&catalogue, tier);
		}
		for (uint64_t tier = 1; tier <= 2; tier++) {
			il_map runs = catalogue_find(&catalogue, START + tier * 4096, tier)->runs;
			require(runs.count == 2 && runs.items[1].offset == 16 &&
				runs.items[1].il_offset == (int32_t)tier);
		}
	}
}

static void put_object(struct buffer *stream, const char *type, struct bytes event_header,
		       struct bytes payload)
{
	put_bytes(stream, BYTES(5, 5, 1, 2, 0, 0, 0, 2, 0, 0, 0));
	put_u32(stream, strlen(type));
	put_format(stream, "%s\x06", type);
	put_u32(stream, 4 + event_header.size + 1 + payload.size);
	vector_extend_to(stream, stream->count + -stream->count % 4);
	put_bytes(stream, BYTES(4, 0, 1, 0));
	put_bytes(stream, event_header);
	put_counted(stream, payload);
	put_u8(stream, 6);
}

/* It has two methods, between which three events were lost. */
static void put_stream(struct buffer *stream)
{
	AUTO(buffer) struct buffer metadata = {0}, method = {0};
	put_bytes(stream, BYTES_LITERAL("Nettrace\x14\0\0\0!FastSerialization.1"));
	put_u32(&metadata, 7);
	put_wide(&metadata, "Microsoft-Windows-DotNETRuntime");
	put_u32(&metadata, CLR_METHOD_LOAD);
	put_object(stream, "MetadataBlock", BYTES(0x80, 0), buffer_bytes(&metadata));
	put_load(&method, START, "m");
	put_object(stream, "EventBlock", BYTES(0x87, 7, 0, 9, 0, 9, 100), buffer_bytes(&method));
	put_object(stream, "EventBlock", BYTES(0x87, 7, 4, 9, 0, 9, 101), buffer_bytes(&method));
	put_u8(stream, 1);
}

TEST(a_stream_may_arrive_a_byte_at_a_time)
{
	AUTO(buffer) struct buffer whole = {0};
	AUTO(nettrace) struct nettrace stream = {.frequency = 10000000};
	AUTO(event_batch) struct event_batch batch = {0};
	put_stream(&whole);
	vector_each(byte, &whole) {
		put_u8(&stream.unread, *byte);
		nettrace_read(&stream, &batch);
	}
	require(stream.has_ended && !stream.is_damaged && stream.lost_events == 3);
	require(batch.events.count == 2 && batch.events.items[1].tid == 9 &&
		batch.events.items[1].time == 10100);
}

TEST(damage_to_a_stream_spares_what_came_before)
{
	uint64_t seed = 1;
	for (size_t round = 0; round < 20000; round++) {
		AUTO(nettrace) struct nettrace stream = {.frequency = 1000000000};
		AUTO(event_batch) struct event_batch batch = {0};
		AUTO(catalogue) struct catalogue catalogue = {0};
		put_stream(&stream.unread);
		size_t size = stream.unread.count, first = size;
		for (size_t count = 1 + random_below(&seed, 4); count--;) {
			size_t place = random_below(&seed, size);
			stream.unread.items[place] = random_below(&seed, 256);
			first = MIN(first, place);
		}
		nettrace_read(&stream, &batch);
		vector_each(event, &batch.events)
			catalogue_hear(&catalogue, event);
		require(first < size - 70 || catalogue_find(&catalogue, START, 100));
	}
}

RUN_TESTS(cmocka_unit_test(an_address_has_the_name_of_its_time),
	  cmocka_unit_test(a_map_may_come_before_its_method_or_after),
	  cmocka_unit_test(a_stream_may_arrive_a_byte_at_a_time),
	  cmocka_unit_test(damage_to_a_stream_spares_what_came_before))
