#include "reports/pprof.h"

#include <zlib.h>

#include "analyses/quality.h"
#include "base/clock.h"
#include "base/text.h"
#include "pprof.pb-c.h"

#define SAMPLE_COUNT UINT32_MAX

struct writer {
	const struct selection *selection;
	const struct profile *profile;
	struct interner texts, locations;
	VECTOR(uint32_t) metrics; /* or SAMPLE_COUNT, for each quantity */
	VECTOR(Pprof__Quantity *) quantities;
	VECTOR(Pprof__Sample *) samples;
	VECTOR(Pprof__Location *) location_list;
	VECTOR(Pprof__Function *) functions;
	VECTOR(Pprof__Mapping *) mappings;
	struct map function_ids, mapping_ids;
	struct arena arena;
};

static void writer_deinit(struct writer *writer)
{
	interner_deinit(&writer->texts);
	interner_deinit(&writer->locations);
	vector_free(&writer->metrics);
	vector_free(&writer->quantities);
	vector_free(&writer->samples);
	vector_free(&writer->location_list);
	vector_free(&writer->functions);
	vector_free(&writer->mappings);
	map_deinit(&writer->function_ids);
	map_deinit(&writer->mapping_ids);
	arena_deinit(&writer->arena);
}

#define NEW_MESSAGE(writer, Type, descriptor, ...)                                        \
	((Type *)arena_copy(&(writer)->arena,                                             \
			    &(Type){PROTOBUF_C_MESSAGE_INIT(&(descriptor)), __VA_ARGS__}, \
			    sizeof(Type)))

static int64_t text_id(struct writer *writer, const char *text)
{
	return interner_add(&writer->texts, bytes_of_text(text ?: ""), NULL) - 1;
}

/* Pyroscope and Parca know a CPU profile by these names. */
static Pprof__Quantity *quantity_of(struct writer *writer, uint32_t index)
{
	const struct metric *metric = index == SAMPLE_COUNT
					      ? &(struct metric){"samples", .unit = "samples"}
					      : &writer->profile->metrics.items[index];
	int64_t name = text_id(writer, index == KNOWN_cpu_time ? "cpu" : metric->key);
	int64_t unit = text_id(writer, metric_column_type(metric) == COLUMN_TIME ? "nanoseconds"
				       : text_equal(metric->unit, UNIT_BYTES)	 ? "bytes"
										 : "count");
	return NEW_MESSAGE(writer, Pprof__Quantity, pprof__quantity__descriptor, name, unit);
}

static void choose_quantities(struct writer *writer)
{
	const struct selection *selection = writer->selection;
	if (writer->profile->is_sampled && writer->profile->has_cpu_time)
		vector_push(&writer->metrics, SAMPLE_COUNT);
	selection_each_metric(index, selection) {
		const struct metric *metric = &writer->profile->metrics.items[index];
		bool is_telling = selection->totals[index] && index != KNOWN_effective_time &&
				  metric_adds_up(&writer->profile->metrics, index) &&
				  !(metric->flags & SERIES_FEEDS_FORMULAS);
		if (is_telling || index == selection->metric)
			vector_push(&writer->metrics, index);
	}
	vector_each(index, &writer->metrics)
		vector_push(&writer->quantities, quantity_of(writer, *index));
}

static uint64_t function_id(struct writer *writer, uint32_t index)
{
	if (map_get(&writer->function_ids, index))
		return map_get(&writer->function_ids, index);
	const struct profile_function *function = &writer->profile->functions.items[index];
	const char *file = function->file ? writer->profile->files.items[function->file].path : "";
	vector_push(&writer->functions,
		    NEW_MESSAGE(writer, Pprof__Function, pprof__function__descriptor,
				writer->functions.count + 1, text_id(writer, function->name),
				text_id(writer, function->symbol), text_id(writer, file),
				function->line));
	map_put(&writer->function_ids, index, writer->functions.count);
	return writer->functions.count;
}

/* Addresses are the file's own. pprof is told that all is named, or it would look for the file. */
static uint64_t mapping_id(struct writer *writer, const struct step *step, uint64_t address)
{
	const struct profile_frame *frame = &writer->profile->frames.items[step->frame];
	uint32_t module = profile_function_at(writer->profile, step->place)->module;
	if (!map_get(&writer->mapping_ids, module)) {
		const struct profile_module *own = &writer->profile->modules.items[module];
		AUTO(buffer) struct buffer build_id = {0};
		if (frame->part && own->kind == OBJECT_NATIVE)
			put_hex(&build_id,
				frame->part->objects.items[frame->frame.object].record.build_id);
		vector_push(&writer->mappings,
			    NEW_MESSAGE(writer, Pprof__Mapping, pprof__mapping__descriptor,
					writer->mappings.count + 1,
					.path = text_id(writer, own->path),
					text_id(writer, buffer_text(&build_id)), true, true, true,
					true));
		map_put(&writer->mapping_ids, module, writer->mappings.count);
	}
	Pprof__Mapping *mapping = writer->mappings.items[map_get(&writer->mapping_ids, module) - 1];
	mapping->end = MAX(mapping->end, address + 1);
	return mapping->id;
}

/* Of a function, and those that are inlined into it at that place. */
static uint64_t location_id(struct writer *writer, const struct step *steps, size_t count)
{
	bool is_new;
	uint32_t id =
		interner_add(&writer->locations, bytes_of(steps, count * sizeof(*steps)), &is_new);
	if (!is_new)
		return id;
	Pprof__Line **lines = ARENA_NEW(&writer->arena, Pprof__Line *, count);
	for (size_t i = 0; i < count; i++) {
		struct place place = writer->profile->places.items[steps[i].place];
		lines[count - 1 - i] = NEW_MESSAGE(writer, Pprof__Line, pprof__line__descriptor,
						   function_id(writer, place.function), place.line);
	}
	uint64_t address = writer->profile->frames.items[steps->frame].frame.address.v;
	vector_push(&writer->location_list,
		    NEW_MESSAGE(writer, Pprof__Location, pprof__location__descriptor, id,
				mapping_id(writer, steps, address), address, count, lines));
	return id;
}

static void add_thread_labels(struct writer *writer, thread_id id, Pprof__Sample *sample)
{
	const struct profile_thread *thread = &writer->profile->threads.items[id];
	const struct profile_process *process = &writer->profile->processes.items[thread->process];
	const struct {
		const char *key, *text;
		uint32_t number;
	} labels[] = {{"process", process->name},
		      {"pid", .number = process->pid},
		      {"thread", thread->name},
		      {"tid", .number = thread->tid}};
	sample->labels = ARENA_NEW(&writer->arena, Pprof__Label *, ARRAY_SIZE(labels));
	array_each(label, labels)
		sample->labels[sample->n_labels++] = NEW_MESSAGE(
			writer, Pprof__Label, pprof__label__descriptor, text_id(writer, label->key),
			text_id(writer, label->text), label->number);
}

static void add_sample(struct writer *writer, const struct bucket *bucket, const step_list *path,
		       bool with_threads)
{
	Pprof__Sample *sample = NEW_MESSAGE(writer, Pprof__Sample, pprof__sample__descriptor, 0);
	sample->values = ARENA_NEW(&writer->arena, int64_t, writer->metrics.count);
	bool has_amount = false;
	vector_each(index, &writer->metrics)
		has_amount |=
			(sample->values[sample->n_values++] =
				 (int64_t)(*index == SAMPLE_COUNT ? bucket->samples
								  : bucket->values[*index])) != 0;
	if (!has_amount)
		return;
	sample->locations = ARENA_NEW(&writer->arena, uint64_t, path->count);
	const struct step *steps = path->items;
	for (size_t end = path->count, first; end; end = first) {
		for (first = end - 1; first && steps[first - 1].frame == steps[first].frame &&
				      steps[first - 1].place < steps[first].place;)
			first--;
		sample->locations[sample->n_locations++] =
			location_id(writer, steps + first, end - first);
	}
	if (with_threads)
		add_thread_labels(writer, writer->selection->contexts.items[bucket->context].thread,
				  sample);
	vector_push(&writer->samples, sample);
}

/* pprof takes the first mapping for the program's. */
static void put_program_first(struct writer *writer)
{
	vector_each(mapping, &writer->mappings) {
		const char *path =
			(const char *)interner_key(&writer->texts, (*mapping)->path + 1).data;
		if (*path == '/' && !strstr(path, ".so")) {
			Pprof__Mapping *program = *mapping;
			*mapping = writer->mappings.items[0];
			writer->mappings.items[0] = program;
			return;
		}
	}
}

static void describe_run(struct writer *writer, Pprof__Profile *message)
{
	const struct selection *selection = writer->selection;
	const struct fact *facts = writer->profile->parts.items[0].part->facts;
	message->wall_clock_start = (int64_t)(facts[FACT_wall_clock_start].number * NS_PER_SECOND);
	message->duration = (int64_t)selection_elapsed_time(selection);
	message->period_quantity = quantity_of(writer, selection->metric);
	message->leading_quantity = message->period_quantity->name;
	message->period =
		selection->metric == KNOWN_cpu_time ? (int64_t)facts[FACT_interval].number : 0;
	AUTO_VECTOR text_list notes = {0};
	quality_note_losses(selection, &writer->arena, &notes);
	message->comments = ARENA_NEW(&writer->arena, int64_t, notes.count);
	vector_each(note, &notes)
		message->comments[message->n_comments++] = text_id(writer, *note);
	message->texts = ARENA_NEW(&writer->arena, ProtobufCBinaryData, writer->texts.keys.count);
	vector_each(text, &writer->texts.keys)
		message->texts[message->n_texts++] =
			(ProtobufCBinaryData){text->size, (uint8_t *)text->data};
}

static void write_zipped(FILE *out, struct bytes plain)
{
	enum {
		GZIP_WINDOW = MAX_WBITS + 16
	};
	z_stream stream = {.next_in = (uint8_t *)plain.data, .avail_in = plain.size};
	int code = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
				MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
	for (uint8_t piece[64 << 10]; code == Z_OK;) {
		stream.next_out = piece;
		stream.avail_out = sizeof(piece);
		code = deflate(&stream, Z_FINISH);
		fwrite(piece, 1, sizeof(piece) - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

void pprof_write(FILE *out, const struct selection *selection, bool with_threads)
{
	AUTO(writer) struct writer writer = {selection, selection->profile};
	text_id(&writer, "");
	choose_quantities(&writer);
	AUTO_VECTOR step_list path = {0};
	vector_each(bucket, &selection->buckets) {
		selection_folded_path(selection, bucket, &path);
		add_sample(&writer, bucket, &path, with_threads);
	}
	put_program_first(&writer);
	Pprof__Profile message = {PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor),
				  writer.quantities.count,
				  writer.quantities.items,
				  writer.samples.count,
				  writer.samples.items,
				  writer.mappings.count,
				  writer.mappings.items,
				  writer.location_list.count,
				  writer.location_list.items,
				  writer.functions.count,
				  writer.functions.items};
	describe_run(&writer, &message);
	uint8_t *packed = arena_alloc(&writer.arena, pprof__profile__get_packed_size(&message), 1);
	write_zipped(out, bytes_of(packed, pprof__profile__pack(&message, packed)));
}
