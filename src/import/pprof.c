#include "base/clock.h"
#include "base/text.h"
#include "import/binaries.h"
#include "import/formats.h"
#include "pprof.pb-c.h"

enum {
	MOST_QUANTITIES = 64,
	MOST_MEMORY = 1 << 30,
};

struct quantity {
	series_id series;
	uint64_t scale, total;
};

struct reader {
	struct transcript *transcript;
	const Pprof__Profile *profile;
	const char **texts;
	struct quantity *quantities;
	struct map mappings, locations, functions, frame_by_location;
	size_t memory;
	bool is_damaged;
	struct arena arena;
};

static void reader_deinit(struct reader *reader)
{
	map_deinit(&reader->mappings);
	map_deinit(&reader->locations);
	map_deinit(&reader->functions);
	map_deinit(&reader->frame_by_location);
	arena_deinit(&reader->arena);
}

static void *allocate(void *context, size_t size)
{
	struct reader *reader = context;
	reader->memory += size;
	return reader->memory > MOST_MEMORY ? NULL : arena_alloc(&reader->arena, 1, size);
}

static void leave_to_arena(void *context, void *memory)
{
	(void)context;
	(void)memory;
}

static const char *text_at(struct reader *reader, int64_t index)
{
	bool is_known = (uint64_t)index < reader->profile->n_texts;
	reader->is_damaged |= !is_known;
	return is_known ? reader->texts[index] : "";
}

static const char *text_or_null(struct reader *reader, int64_t index)
{
	return *text_at(reader, index) ? text_at(reader, index) : NULL;
}

static void index_profile(struct reader *reader)
{
	enum {
		LONGEST_TEXT = 64 << 10
	};
	const Pprof__Profile *profile = reader->profile;
	reader->texts = ARENA_NEW(&reader->arena, const char *, profile->n_texts);
	for (size_t i = 0; i < profile->n_texts; i++)
		reader->texts[i] = arena_copy(&reader->arena, profile->texts[i].data,
					      MIN(profile->texts[i].len, (size_t)LONGEST_TEXT));
	for (size_t i = 0; i < profile->n_mappings; i++)
		map_put_pointer(&reader->mappings, profile->mappings[i]->id, profile->mappings[i]);
	for (size_t i = 0; i < profile->n_locations; i++)
		map_put_pointer(&reader->locations, profile->locations[i]->id,
				profile->locations[i]);
	for (size_t i = 0; i < profile->n_functions; i++)
		map_put_pointer(&reader->functions, profile->functions[i]->id,
				profile->functions[i]);
}

/* 0 if it is no unit of time. */
static uint64_t nanoseconds_in(const char *unit)
{
	static const char *const units[] = {"nanoseconds", "microseconds", "milliseconds",
					    "seconds"};
	uint64_t scale = 1;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++, scale *= 1000)
		if (text_equal(unit, units[i]))
			return scale;
	return 0;
}

static void declare_quantity(struct reader *reader, size_t index)
{
	struct transcript *transcript = reader->transcript;
	const char *name = text_at(reader, reader->profile->quantities[index]->name),
		   *unit = text_at(reader, reader->profile->quantities[index]->unit);
	struct quantity *quantity = &reader->quantities[index];
	quantity->scale = nanoseconds_in(unit) ?: 1;
	if (text_equal(name, "cpu") && nanoseconds_in(unit) &&
	    !transcript->journal.series[JOURNAL_CPU_TIME]) {
		quantity->series = journal_declare(&transcript->journal, JOURNAL_CPU_TIME);
		return;
	}
	unit = nanoseconds_in(unit)		     ? UNIT_NANOSECONDS
	       : text_equal(name, "samples")	     ? name
	       : text_equal(unit, "count") || !*unit ? UNIT_EVENTS
						     : unit;
	quantity->series = transcript_add_series(transcript, name, unit, 0);
}

/* The first series leads a result, and in pprof the last does, unless another is named. */
static void declare_quantities(struct reader *reader)
{
	const Pprof__Profile *profile = reader->profile;
	reader->quantities = ARENA_NEW(&reader->arena, struct quantity, profile->n_quantities);
	size_t lead = profile->n_quantities - 1;
	for (size_t i = 0; profile->leading_quantity && i < profile->n_quantities; i++)
		lead = profile->quantities[i]->name == profile->leading_quantity ? i : lead;
	declare_quantity(reader, lead);
	for (size_t i = 0; i < profile->n_quantities; i++)
		if (i != lead)
			declare_quantity(reader, i);
}

static struct bytes bytes_of_hex(struct arena *arena, const char *digits)
{
	size_t size = digits[strspn(digits, "0123456789abcdefABCDEF")] ? 0 : strlen(digits) / 2;
	uint8_t *bytes = ARENA_NEW(arena, uint8_t, size);
	for (size_t i = 0; i < size; i++)
		bytes[i] = strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
	return bytes_of(bytes, size);
}

static frame_id frame_of_address(struct reader *reader, const Pprof__Mapping *mapping,
				 uint64_t address)
{
	struct unwinder *unwinder = &reader->transcript->unwinder;
	struct frame frame = {0};
	if (mapping && *text_at(reader, mapping->path)) {
		struct binary_clue clue = {
			text_at(reader, mapping->path),
			bytes_of_hex(&reader->arena, text_at(reader, mapping->build_id))};
		frame = frame_in_binary(binary_of(reader->transcript, clue),
					address - mapping->start + mapping->file_offset);
	}
	return frame.object
		       ? stacks_intern_frame(&unwinder->stacks,
					     objects_get(&unwinder->objects, frame.object),
					     frame.address)
		       : stacks_intern_frame(&unwinder->stacks, objects_unknown(&unwinder->objects),
					     (struct image_addr){0});
}

static struct mapped_object *object_of_function(struct reader *reader, uint64_t id,
						const Pprof__Mapping *mapping)
{
	const Pprof__Function *function = map_get_pointer(&reader->functions, id);
	reader->is_damaged |= !function;
	function = function ?: &(Pprof__Function){.id = id};
	const char *symbol = text_or_null(reader, function->symbol),
		   *name = text_or_null(reader, function->name) ?: symbol ?: "[unknown]";
	struct code_object code = {.kind = OBJECT_TRUNCATION, .function = name};
	if (!text_starts_with(name, TRUNCATION_PREFIX))
		code = (struct code_object){
			.kind = OBJECT_STUB,
			.path = text_or_null(reader, mapping ? mapping->path : 0) ?: "[unknown]",
			.function = name,
			.symbol = symbol && !text_equal(symbol, name) ? symbol : NULL,
			.source_file = text_or_null(reader, function->file),
			.line = function->line};
	return transcript_add_function(reader->transcript, code);
}

static frame_id make_frame(struct reader *reader, const Pprof__Location *location)
{
	enum {
		MOST_INLINED = 1024
	};
	struct stacks *stacks = &reader->transcript->unwinder.stacks;
	const Pprof__Mapping *mapping = map_get_pointer(&reader->mappings, location->mapping);
	if (!location->n_lines || location->n_lines > MOST_INLINED)
		return frame_of_address(reader, mapping, location->address);
	AUTO(buffer) struct buffer lines = {0};
	struct mapped_object *outermost = NULL;
	for (size_t i = location->n_lines; i-- > 0;) {
		struct mapped_object *object =
			object_of_function(reader, location->lines[i]->function, mapping);
		if (object->record.kind == OBJECT_TRUNCATION)
			return stacks_intern_frame(stacks, object, (struct image_addr){0});
		outermost = outermost ?: object;
		put_method_line(&lines, (struct method_line){object->record.id,
							     (uint32_t)location->lines[i]->line});
	}
	return stacks_announce_frame(stacks, outermost, (struct image_addr){location->address},
				     buffer_bytes(&lines));
}

static frame_id frame_of_location(struct reader *reader, uint64_t id)
{
	const Pprof__Location *location = map_get_pointer(&reader->locations, id);
	reader->is_damaged |= !location;
	if (!map_get(&reader->frame_by_location, id))
		map_put(&reader->frame_by_location, id,
			location ? make_frame(reader, location)
				 : frame_of_address(reader, NULL, 0));
	return map_get(&reader->frame_by_location, id);
}

/* By the labels that attune's own export has. */
static thread_id thread_of(struct reader *reader, const Pprof__Sample *sample)
{
	struct task_news news = {TASK_FOUND, TIMELESS_INSTANT, .name = "[unknown]"};
	const char *thread = news.name;
	uint32_t tid = 0;
	for (size_t i = 0; i < sample->n_labels; i++) {
		const Pprof__Label *label = sample->labels[i];
		const char *key = text_at(reader, label->key);
		tid = text_equal(key, "tid") ? label->number : tid;
		news.pid = news.tid = text_equal(key, "pid") ? label->number : news.pid;
		thread = text_equal(key, "thread") ? text_at(reader, label->text) : thread;
		news.name = text_equal(key, "process") ? text_at(reader, label->text) : news.name;
	}
	struct tasks *tasks = &reader->transcript->tasks;
	if (!tid)
		return 0;
	if (!tasks_find_process(tasks, news.pid))
		tasks_apply(tasks, &news);
	const struct live_thread *known = tasks_find_thread(tasks, tid);
	if (!known || !known->record.id)
		tasks_apply(tasks, &(struct task_news){TASK_RENAMED, TIMELESS_INSTANT, news.pid,
						       tid, .name = thread});
	return tasks_thread_of_event(tasks, news.pid, tid, TIMELESS_INSTANT)->record.id;
}

static struct error *read_sample(struct reader *reader, const Pprof__Sample *sample)
{
	struct transcript *transcript = reader->transcript;
	struct event event = {TIMELESS_INSTANT, .thread = thread_of(reader, sample)};
	for (size_t i = sample->n_locations; i-- > 0;) {
		frame_id frame = frame_of_location(reader, sample->locations[i]);
		event.stack = stacks_intern_call(&transcript->unwinder.stacks,
						 (struct stack){event.stack, frame});
		TRY(transcript_go_on(transcript));
	}
	if (reader->is_damaged || sample->n_values != reader->profile->n_quantities)
		return error_remedy(error_new("%s is a damaged pprof profile: it refers to parts "
					      "that it does not have",
					      transcript->input->name),
				    "have it written again");
	for (size_t i = 0; i < sample->n_values; i++) {
		struct quantity *quantity = &reader->quantities[i];
		event.series = quantity->series;
		if (sample->values[i] < 0 ||
		    (uint64_t)sample->values[i] > (INT64_MAX - quantity->total) / quantity->scale)
			return error_remedy(
				error_new("%s has an amount that is negative or too great",
					  transcript->input->name),
				"if it is a difference, import its two profiles, and "
				"use: attune compare");
		quantity->total += event.value = sample->values[i] * quantity->scale;
		if (event.value)
			journal_write_event(&transcript->journal, event);
	}
	return transcript_go_on(transcript);
}

static struct error *explain_unreadable(const struct reader *reader)
{
	const struct input *input = reader->transcript->input;
	if (reader->memory > MOST_MEMORY)
		return error_remedy(error_new("%s would take over 1 GB to read", input->name),
				    "import a shorter profile");
	if (reader->profile && reader->profile->n_quantities > MOST_QUANTITIES)
		return error_remedy(
			error_new("%s has over %d sample types", input->name, MOST_QUANTITIES),
			"keep fewer of them");
	if (input->is_cut)
		return error_remedy(error_new("%s is cut off", input->name),
				    "copy it again; a pprof profile cannot be read in part");
	return error_remedy(
		error_new("%s is in no format that attune knows, or is damaged", input->name),
		"it reads perf.data, pprof, folded stacks and its own captures");
}

struct error *import_pprof(struct transcript *transcript)
{
	AUTO(reader) struct reader reader = {transcript};
	const struct input *input = transcript->input;
	const Pprof__Profile *profile = reader.profile =
		pprof__profile__unpack(&(ProtobufCAllocator){allocate, leave_to_arena, &reader},
				       input->bytes.size, input->bytes.data);
	if (!profile || input->is_cut || !profile->n_texts || profile->texts[0].len ||
	    !profile->n_quantities || profile->n_quantities > MOST_QUANTITIES)
		return explain_unreadable(&reader);
	index_profile(&reader);
	transcript_declare_sums(transcript, "pprof");
	declare_quantities(&reader);
	if (profile->wall_clock_start > 0)
		capture_write_number(&transcript->writer, FACT_wall_clock_start,
				     profile->wall_clock_start / NS_PER_SECOND);
	for (size_t i = 0; i < profile->n_samples; i++)
		TRY(read_sample(&reader, profile->samples[i]));
	return transcript_finish(transcript, TIMELESS_INSTANT,
				 TIMELESS_INSTANT + (uint64_t)MAX(profile->duration, INT64_C(0)));
}
