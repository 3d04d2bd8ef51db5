#include "query/merge.h"

#include "base/text.h"
#include "query/system_code.h"
#include "query/table.h"

struct merger {
	struct profile *profile;
	struct interner modules, functions, subjects, hosts;
	VECTOR(uint32_t) first_parts; /* by host, less 1 */
	struct buffer key;
	struct arena arena;
};

static const char *clean(struct profile *profile, const char *text)
{
	return text_made_valid(&profile->arena, text);
}

static uint32_t intern_key(struct merger *merger, struct interner *interner, bool *added)
{
	uint32_t id = interner_add(interner, buffer_bytes(&merger->key), added);
	merger->key.count = 0;
	return id;
}

static uint32_t merge_module(struct merger *merger, const struct stored_object *object)
{
	struct profile *profile = merger->profile;
	if (object->record.kind == OBJECT_TRUNCATION)
		return 0;
	const char *path = object->record.path ?: UNKNOWN_NAME;
	bool added;
	uint32_t id = interner_add(&merger->modules, bytes_of_text(path), &added);
	vector_extend_to(&profile->modules, id + 1);
	if (added || object->symbols.level < profile->modules.items[id].symbols.level) {
		path = clean(profile, path);
		profile->modules.items[id] = (struct profile_module){
			.name = path_base_name(path),
			.path = path,
			.kind = object->record.kind,
			.symbols = {object->symbols.level, clean(profile, object->symbols.problem)},
			.has_build_id = object->record.build_id.size > 0,
			.is_runtime = (object->record.flags & OBJECT_IS_RUNTIME) ||
				      is_runtime_module(path),
		};
	}
	return id;
}

static uint32_t *merge_files(struct merger *merger, const struct part *part)
{
	struct profile *profile = merger->profile;
	uint32_t *ids = ARENA_NEW(&merger->arena, uint32_t, part->files.count);
	for (uint32_t i = 1; i < part->files.count; i++) {
		const struct stored_file *stored = &part->files.items[i];
		bool added;
		ids[i] = interner_add(&profile->file_paths, bytes_of_text(stored->source.path),
				      &added);
		if (added)
			vector_push(&profile->files,
				    (struct profile_file){clean(profile, stored->source.path)});
		struct profile_file *file = &profile->files.items[ids[i]];
		if (stored->has_text && !file->part)
			*file = (struct profile_file){file->path, part, i};
	}
	return ids;
}

static uint32_t merge_function(struct merger *merger, uint32_t module,
			       const struct code_object *object,
			       const struct function_description *described)
{
	struct profile *profile = merger->profile;
	uint32_t file = profile_file_id(profile, described->file);
	put_uleb(&merger->key, pack_pair(module, file));
	put_uleb(&merger->key, described->line);
	put_cstr(&merger->key, described->name);
	put_cstr(&merger->key, described->symbol);
	bool added;
	uint32_t id = intern_key(merger, &merger->functions, &added);
	if (added) {
		const struct profile_module *owner = &profile->modules.items[module];
		bool is_system =
			module && ((object->flags & OBJECT_IS_SYSTEM) ||
				   is_system_code(owner->kind, owner->path, described->file));
		vector_push(&profile->functions,
			    (struct profile_function){clean(profile, described->name),
						      clean(profile, described->symbol), module,
						      file, described->line, is_system,
						      object_is_method(object->kind)});
	}
	return id;
}

static uint32_t merge_tier(struct profile *profile, const struct code_object *object)
{
	if (object->kind == OBJECT_TRUNCATION || object->kind == OBJECT_UNKNOWN)
		return 0;
	const char *tier = object->tier ?: object->kind == OBJECT_KERNEL ? "kernel" : TIER_NATIVE;
	uint32_t id = interner_find(&profile->tiers, bytes_of_text(tier));
	return id ?: interner_add(&profile->tiers, bytes_of_text(clean(profile, tier)), NULL);
}

static enum code_kind kind_of_code(const struct profile_function *function, enum object_kind object,
				   bool is_inlined)
{
	if (!function->module)
		return CODE_KIND_UNKNOWN;
	if (is_inlined)
		return CODE_KIND_INLINED;
	switch (object) {
	case OBJECT_KERNEL:
		return CODE_KIND_KERNEL;
	case OBJECT_INTERPRETED:
		return CODE_KIND_INTERPRETED;
	case OBJECT_UNKNOWN:
		return CODE_KIND_UNKNOWN;
	default:
		return function->is_managed  ? CODE_KIND_MANAGED
		       : function->is_system ? CODE_KIND_SYSTEM
					     : CODE_KIND_NATIVE;
	}
}

static void merge_frames(struct merger *merger, const struct part *part)
{
	struct profile *profile = merger->profile;
	const uint32_t *files = merge_files(merger, part);
	uint32_t *modules = ARENA_NEW(&merger->arena, uint32_t, part->objects.count);
	for (size_t i = 1; i < part->objects.count; i++)
		modules[i] = merge_module(merger, &part->objects.items[i]);
	uint32_t *functions = ARENA_NEW(&merger->arena, uint32_t, part->functions.count);
	for (size_t i = 1; i < part->functions.count; i++)
		functions[i] =
			merge_function(merger, modules[part->functions.items[i].object],
				       &part->objects.items[part->functions.items[i].object].record,
				       &part->functions.items[i].description);

	uint32_t places_before = profile->places.count - 1;
	for (size_t i = 1; i < part->locations.count; i++) {
		struct stored_location location = part->locations.items[i];
		vector_push(&profile->places, (struct place){functions[location.function],
							     files[location.file], location.line});
	}
	for (size_t i = 1; i < part->frames.count; i++) {
		const struct stored_frame *frame = &part->frames.items[i];
		const struct code_object *object = &part->objects.items[frame->frame.object].record;
		for (uint32_t depth = 0, tier = merge_tier(profile, object); depth < frame->depth;
		     depth++) {
			struct place *place =
				&profile->places
					 .items[places_before + frame->first_location + depth];
			place->tier = tier;
			place->kind = kind_of_code(&profile->functions.items[place->function],
						   object->kind, depth > 0);
			place->is_rough = object->flags & OBJECT_HAS_ROUGH_LINES;
		}
		vector_push(&profile->frames,
			    (struct profile_frame){
				    part, frame->frame, places_before + frame->first_location,
				    object->flags & OBJECT_HAS_ONLY_ENTRIES ? 1 : frame->depth});
	}
}

static void merge_stacks(struct profile *profile, const struct part *part, uint32_t frames_before)
{
	uint32_t stacks_before = profile->stacks.count - 1;
	for (size_t i = 1; i < part->stacks.count; i++) {
		struct stack stack = part->stacks.items[i];
		stack_id id = stack.callers ? stacks_before + stack.callers : 0;
		struct profile_stack callers = profile->stacks.items[id];
		const struct profile_frame *frame =
			&profile->frames.items[frames_before + stack.frame];
		uint32_t function = profile->places.items[frame->first_place].function;
		bool is_mark = !profile->functions.items[function].module;
		vector_push(&profile->stacks,
			    (struct profile_stack){id, frames_before + stack.frame,
						   frame->first_place, frame->depth,
						   callers.place_count + frame->depth,
						   id	     ? callers.truncation
						   : is_mark ? function
							     : 0});
	}
}

/* A stack comes after that of its callers. */
static void rank_stacks(struct profile *profile)
{
	struct profile_stack *stacks = profile->stacks.items;
	AUTO_FREE uint32_t *below = must_calloc(profile->stacks.count, sizeof(*below));
	AUTO_FREE uint32_t *ranked = must_calloc(profile->stacks.count, sizeof(*ranked));
	for (stack_id id = profile->stacks.count - 1; id; id--)
		below[stacks[id].callers] += below[id] + 1;
	for (stack_id id = 1; id < profile->stacks.count; id++) {
		stack_id callers = stacks[id].callers;
		stacks[id].rank = stacks[callers].rank + 1 + ranked[callers];
		ranked[callers] += below[id] + 1;
	}
}

static void merge_threads(struct profile *profile, const struct part *part)
{
	uint32_t processes_before = profile->processes.count - 1;
	for (size_t i = 1; i < part->processes.count; i++) {
		const struct process *process = &part->processes.items[i];
		vector_push(&profile->processes,
			    (struct profile_process){clean(profile, process->name ?: ""),
						     process->pid, clean(profile, process->runtime),
						     clean(profile, process->runtime_problem)});
	}
	for (size_t i = 1; i < part->threads.count; i++) {
		const struct thread *thread = &part->threads.items[i];
		vector_push(&profile->threads,
			    (struct profile_thread){clean(profile, thread->name ?: ""), thread->tid,
						    processes_before + thread->process,
						    profile->parts.count - 1, thread->role});
	}
}

static uint32_t merge_metric(struct profile *profile, const struct series *series)
{
	if (series->problem || (series->shape != EVENT_SAMPLE && series->shape != EVENT_INTERVAL))
		return 0;
	struct metric metric = {clean(profile, series->key), clean(profile, series->title),
				clean(profile, series->unit), series->flags};
	return metrics_index_of(&profile->metrics, metric) + 1;
}

static subject_id intern_subject(struct merger *merger, struct subject subject)
{
	put_uleb(&merger->key, subject.identity);
	put_cstr(&merger->key, subject.kind);
	put_cstr(&merger->key, subject.name);
	bool added;
	subject_id id = intern_key(merger, &merger->subjects, &added);
	if (added)
		vector_push(&merger->profile->subjects,
			    (struct subject){subject.id ?: id, subject.kind,
					     clean(merger->profile, subject.name ?: ""),
					     .identity = subject.identity});
	return id;
}

static subject_id merge_subject(struct merger *merger, const struct subject *subject)
{
	const struct profile *profile = merger->profile;
	/* The timeline tells these apart and names them. */
	if (text_equal(subject->kind, SUBJECT_SYNC_OBJECT))
		return 0;
	uint32_t variable = profile_variable(profile, vector_last(&profile->parts), subject);
	const char *name = variable ? profile->functions.items[variable].name : subject->name;
	/* Only an address is named down to the element or member. */
	const char *whole =
		variable ? arena_format(&merger->arena, "%.*s", (int)strcspn(name, "[.+"), name)
			 : name;
	subject_id id = intern_subject(merger, (struct subject){0, subject->kind, whole});
	uint64_t identity = subject->identity;
	if (text_equal(subject->kind, SUBJECT_TASK))
		identity = identity < subject->id ? vector_last(&profile->parts)->subjects[identity]
						  : 0;
	return identity ? intern_subject(merger, (struct subject){id, subject->kind, name,
								  .identity = identity})
			: id;
}

static void merge_host(struct merger *merger, struct profile_part *part)
{
	bool added;
	uint32_t host = interner_add(&merger->hosts, bytes_of_text(part->host), &added);
	if (added)
		vector_push(&merger->first_parts, part - merger->profile->parts.items);
	part->first_on_host = merger->first_parts.items[host - 1];
}

static void merge_part(struct merger *merger, const struct part *part)
{
	struct profile *profile = merger->profile;
	uint32_t *metrics = ARENA_NEW(&profile->arena, uint32_t, part->series.count);
	for (size_t i = 1; i < part->series.count; i++)
		metrics[i] = merge_metric(profile, &part->series.items[i]);
	subject_id *subjects = ARENA_NEW(&profile->arena, subject_id, part->subjects.count);
	vector_push(&profile->parts,
		    (struct profile_part){
			    part, clean(profile, part->facts[FACT_host].text ?: UNKNOWN_NAME),
			    profile->frames.count - 1, profile->stacks.count - 1,
			    profile->threads.count - 1, metrics, subjects});
	merge_host(merger, vector_last(&profile->parts));
	merge_frames(merger, part);
	merge_stacks(profile, part, vector_last(&profile->parts)->frames_before);
	merge_threads(profile, part);
	for (size_t i = 1; i < part->subjects.count; i++)
		subjects[i] = merge_subject(merger, &part->subjects.items[i]);

	uint64_t offset = part->facts[FACT_clock_offset].number;
	uint64_t start = part->facts[FACT_start_time].number;
	profile->start_time = MIN(profile->start_time, start + offset);
	uint64_t end = MAX(start, part->facts[FACT_end_time].number);
	profile->end_time = MAX(profile->end_time, end + offset);
}

void profile_merge_parts(struct profile *profile, const struct part *parts, size_t count)
{
	struct merger merger = {profile};
	for (size_t i = 0; i < count; i++)
		merge_part(&merger, &parts[i]);
	vector_each(part, &profile->parts) {
		const struct fact *facts = part->part->facts;
		if (facts[FACT_kept_from].key)
			profile->kept_from =
				MAX(profile->kept_from, facts[FACT_kept_from].number +
								facts[FACT_clock_offset].number -
								profile->start_time);
	}
	profile->host_count = merger.first_parts.count;
	vector_free(&merger.first_parts);
	interner_deinit(&merger.hosts);
	interner_deinit(&merger.modules);
	interner_deinit(&merger.functions);
	interner_deinit(&merger.subjects);
	buffer_deinit(&merger.key);
	arena_deinit(&merger.arena);
	rank_stacks(profile);
}
