#include "import/perf/recording.h"

#include "base/text.h"

enum {
	PIPE_HEADER_SIZE = 16,
	SECTION_SIZE = 16,
	FEATURE_WORDS = 4,
	MOST_RECORDED_EVENTS = 256,
	BUILD_ID_SIZE = 20,
	BUILD_ID_HAS_SIZE = 1 << 15,
	UPDATE_OF_NAME = 2,
};

enum feature {
	FEATURE_BUILD_IDS = 2,
	FEATURE_HOST = 3,
	FEATURE_KERNEL_RELEASE = 4,
	FEATURE_ARCHITECTURE = 6,
	FEATURE_CPU_COUNTS = 7,
	FEATURE_CPU_MODEL = 8,
	FEATURE_COMMAND = 11,
	FEATURE_EVENT_NAMES = 12,
};

static const char *take_text(struct recording *recording, struct cursor *cursor)
{
	struct bytes text = take_bytes(cursor, take_u32(cursor));
	return arena_copy(&recording->transcript->arena, text.data,
			  MIN(text.size, (size_t)UINT16_MAX));
}

static void add_event(struct recording *recording, struct bytes attributes, struct bytes ids)
{
	if (attributes.size < PERF_ATTR_SIZE_VER0 ||
	    recording->events.count == MOST_RECORDED_EVENTS)
		return;
	struct recorded_event *event = vector_push(&recording->events, (struct recorded_event){0});
	memcpy(&event->attributes, attributes.data,
	       MIN(attributes.size, sizeof(event->attributes)));
	for (struct cursor list = cursor_over(ids); cursor_left(&list) >= sizeof(uint64_t);)
		map_put(&recording->event_by_id, take_u64(&list), recording->events.count);
}

static void add_build_id(struct recording *recording, struct perf_record record)
{
	struct cursor body = cursor_at(record.body, sizeof(uint32_t));
	struct bytes id = take_bytes(&body, BUILD_ID_SIZE);
	uint8_t size = take_u32(&body);
	const char *path = take_cstr(&body);
	if (body.failed)
		return;
	uint32_t number = interner_add(&recording->paths, bytes_of_text(path), NULL);
	vector_extend_to(&recording->build_ids, number + 1);
	recording->build_ids.items[number] =
		arena_copy_bytes(&recording->transcript->arena,
				 record.flags & BUILD_ID_HAS_SIZE ? bytes_up_to(id, size) : id);
}

struct bytes recording_build_id(const struct recording *recording, const char *path)
{
	uint32_t number = interner_find(&recording->paths, bytes_of_text(path));
	return number ? recording->build_ids.items[number] : (struct bytes){0};
}

static void read_event_names(struct recording *recording, struct cursor *list)
{
	uint32_t count = take_u32(list), attribute_size = take_u32(list);
	for (size_t i = 0; i < MIN(count, recording->events.count) && !list->failed; i++) {
		take_bytes(list, attribute_size);
		uint64_t id_count = take_u32(list);
		const char *name = take_text(recording, list);
		take_bytes(list, id_count * sizeof(uint64_t));
		recording->events.items[i].name = *name ? name : NULL;
	}
}

static void read_command(struct recording *recording, struct cursor *words)
{
	AUTO(buffer) struct buffer command = {0};
	for (uint32_t left = take_u32(words);
	     left && cursor_left(words) && command.count < UINT16_MAX; left--) {
		put_text(&command, command.count ? " " : "");
		put_shell_word(&command, take_text(recording, words));
	}
	capture_write_text(&recording->transcript->writer, FACT_command, buffer_text(&command));
}

static void read_feature(struct recording *recording, uint64_t feature, struct cursor contents)
{
	struct capture_writer *writer = &recording->transcript->writer;
	const char *text;
	switch (cursor_left(&contents) ? feature : 0) {
	case FEATURE_BUILD_IDS:
		while (cursor_left(&contents))
			add_build_id(recording, take_perf_record(&contents));
		break;
	case FEATURE_HOST:
		capture_write_text(writer, FACT_host,
				   recording->host = take_text(recording, &contents));
		break;
	case FEATURE_KERNEL_RELEASE:
		capture_write_text(writer, FACT_kernel_release,
				   recording->kernel_release = take_text(recording, &contents));
		break;
	case FEATURE_ARCHITECTURE:
		capture_write_text(writer, FACT_architecture,
				   text = take_text(recording, &contents));
		recording->isa = text_equal(text, "x86_64")    ? ISA_X86_64
				 : text_equal(text, "aarch64") ? ISA_ARM64
							       : ISA_OTHER;
		break;
	case FEATURE_CPU_COUNTS:
		take_u32(&contents); /* with those that are offline */
		capture_write_number(writer, FACT_cpu_count, take_u32(&contents));
		break;
	case FEATURE_CPU_MODEL:
		capture_write_text(writer, FACT_cpu_model, take_text(recording, &contents));
		break;
	case FEATURE_COMMAND:
		read_command(recording, &contents);
		break;
	case FEATURE_EVENT_NAMES:
		read_event_names(recording, &contents);
		break;
	default:
		break;
	}
}

void recording_learn(struct recording *recording, struct perf_record record)
{
	struct cursor body = cursor_over(record.body);
	uint64_t first = take_u64(&body);
	if (record.type == PERF_FILE_ATTRIBUTES) {
		uint32_t size = first >> 32;
		add_event(recording, bytes_up_to(record.body, size),
			  bytes_after(record.body, size));
	} else if (record.type == PERF_FILE_BUILD_ID) {
		add_build_id(recording, record);
	} else if (record.type == PERF_FILE_FEATURE) {
		read_feature(recording, first, body);
	} else if (record.type == PERF_FILE_EVENT_UPDATE && first == UPDATE_OF_NAME) {
		struct recorded_event *event = recording_event(recording, take_u64(&body));
		const char *name = take_cstr(&body);
		if (event && *name)
			event->name = arena_strdup(&recording->transcript->arena, name);
	}
}

/* As much of it as the file has. */
static struct bytes take_section(struct recording *recording, struct cursor *cursor)
{
	uint64_t offset = take_u64(cursor), size = take_u64(cursor);
	struct bytes section =
		bytes_up_to(bytes_after(recording->transcript->input->bytes, offset), size);
	recording->lacks_end |= section.size < size || cursor->failed;
	return section;
}

static void read_features(struct recording *recording, struct cursor *header, uint64_t offset)
{
	struct cursor sections = cursor_at(recording->transcript->input->bytes, offset);
	for (uint64_t word = 0; word < FEATURE_WORDS; word++)
		for (uint64_t bits = take_u64(header); bits; bits &= bits - 1)
			read_feature(recording, word * 64 + __builtin_ctzll(bits),
				     cursor_over(take_section(recording, &sections)));
}

struct error *recording_open(struct recording *recording, struct transcript *transcript)
{
	struct bytes file = transcript->input->bytes;
	*recording = (struct recording){transcript, .isa = NATIVE_ISA};
	struct cursor header = cursor_at(file, sizeof(uint64_t));
	if (take_u64(&header) == PIPE_HEADER_SIZE) {
		recording->data = bytes_after(file, PIPE_HEADER_SIZE);
		return NULL;
	}
	uint64_t entry_size = take_u64(&header);
	struct cursor entries = cursor_over(take_section(recording, &header));
	while (entry_size > SECTION_SIZE && cursor_left(&entries) >= entry_size) {
		struct bytes attributes = take_bytes(&entries, entry_size - SECTION_SIZE);
		add_event(recording, attributes, take_section(recording, &entries));
	}
	uint64_t offset = take_u64(&header), size = take_u64(&header);
	take_bytes(&header, SECTION_SIZE);
	if (header.failed || !recording->events.count)
		return error_remedy(
			error_new("%s is a perf.data whose header is damaged or cut off",
				  transcript->input->name),
			"copy it again, as a binary file");
	recording->is_unfinished = !size;
	recording->data = bytes_up_to(bytes_after(file, offset), size ?: UINT64_MAX);
	if (size)
		read_features(recording, &header, offset + size);
	return NULL;
}

void recording_deinit(struct recording *recording)
{
	vector_free(&recording->events);
	map_deinit(&recording->event_by_id);
	interner_deinit(&recording->paths);
	vector_free(&recording->build_ids);
}
