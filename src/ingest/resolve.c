#include "ingest/resolve.h"

#include "ingest/ingest.h"
#include "store/part.h"
#include "store/write.h"
#include "symbols/package_source.h"

struct resolver {
	struct part part;
	struct symbol_search search;
	bool is_thorough;
	struct arena arena;
};

static void resolver_deinit(struct resolver *resolver)
{
	part_deinit(&resolver->part);
	arena_deinit(&resolver->arena);
}

static bool is_improvement(const struct resolver *resolver, const struct naming *naming)
{
	const struct symbol_status *stored = &resolver->part.objects.items[naming->object].symbols;
	bool solves_problem = stored->problem && !naming->status.problem && naming->has_binary;
	return naming->status.level > stored->level ||
	       (naming->status.level == stored->level && solves_problem);
}

static void accept_naming(void *context, const struct naming *naming)
{
	const struct resolver *resolver = context;
	const struct part *part = &resolver->part;
	enum symbol_level stored = part->objects.items[naming->object].symbols.level;
	if (stored == SYMBOLS_PENDING ||
	    (resolver->is_thorough && is_improvement(resolver, naming))) {
		store_forget_names_and_code(part->store, naming->object);
		ingest_store_naming(part->store, naming);
		return;
	}
	bool has_named = false;
	vector_each(frame, &naming->frames) {
		if (!part->frames.items[frame->frame].depth) {
			store_put_names(part->store, naming->object, frame);
			has_named = true;
		}
	}
	if (has_named)
		store_put_code(part->store, naming->object, naming->code.items, naming->code.count);
	/* The status tells of an object's worst names, and of the latest reason for them. */
	if (has_named ? naming->status.level < stored
		      : naming->status.level == stored && naming->has_binary)
		store_put_symbol_status(part->store, naming->object, naming->status);
	vector_each(source, &naming->sources)
		store_put_source(part->store, source);
}

static struct error *add_object(struct resolver *resolver, struct namer *namer, object_id object,
				bool *is_added)
{
	const struct code_object *record = &resolver->part.objects.items[object].record;
	if (is_added[object])
		return NULL;
	is_added[object] = true;
	if (record->assembly)
		TRY(add_object(resolver, namer, record->assembly, is_added));
	AUTO_VECTOR code_range_list code = {0};
	TRY(part_read_code(&resolver->part, object, &resolver->arena, &code));
	struct saved_code saved = {arena_copy_items(&resolver->arena, &code), code.count};
	namer_add_object(namer, record, -1, saved);
	return NULL;
}

static void add_events(void *worklist, const struct event_columns *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		struct event event = event_in_batch(batch, i);
		worklist_add_event(worklist, &event);
	}
}

static struct error *submit_frames(struct resolver *resolver, struct namer *namer)
{
	const struct part *part = &resolver->part;
	AUTO(worklist) struct worklist worklist = {0};
	bool *is_added = ARENA_NEW(&resolver->arena, bool, part->objects.count);
	for (frame_id id = 1; id < part->frames.count; id++) {
		struct frame frame = part->frames.items[id].frame;
		bool is_wanted =
			!part->frames.items[id].depth ||
			(resolver->is_thorough &&
			 !object_is_generated(part->objects.items[frame.object].record.kind));
		if (!is_wanted)
			continue;
		TRY(add_object(resolver, namer, frame.object, is_added));
		worklist_add_frame(&worklist, id, frame);
	}
	for (stack_id id = 1; id < part->stacks.count; id++)
		worklist_add_stack(&worklist, part->stacks.items[id]);
	TRY(part_scan_events(part, (struct event_sink){&worklist, add_events}));
	worklist_submit(&worklist, namer);
	return NULL;
}

static struct error *name_frames(struct resolver *resolver)
{
	AUTO(namer_pointer) struct namer *namer = NULL;
	TRY(namer_start(&resolver->search, false, &namer));
	TRY(submit_frames(resolver, namer));
	while (!namer_wait(namer, 1000))
		continue;
	namer_collect(namer, (struct naming_sink){resolver, accept_naming});
	return NULL;
}

/* The result knows the paths, so this works when the binaries are gone. */
static void seek_sources(struct resolver *resolver)
{
	const struct part *part = &resolver->part;
	bool *is_sought = ARENA_NEW(&resolver->arena, bool, part->files.count);
	AUTO(source_archives) struct source_archives archives = {0};
	vector_each(location, &part->locations) {
		const struct stored_file *file = &part->files.items[location->file];
		if (!location->file || is_sought[location->file] ||
		    (file->has_text && !file->source.newer_than_code))
			continue;
		is_sought[location->file] = true;
		const struct code_object *object =
			&part->objects.items[part->functions.items[location->function].object]
				 .record;
		AUTO(arena) struct arena scratch = {0};
		struct source_text source;
		if (source_read_of_object(&archives, file->source.path, object, &resolver->search,
					  &scratch, &source))
			store_put_source(part->store, &source);
	}
}

struct error *resolve_leftovers(struct store *store)
{
	bool has_leftovers;
	TRY(store_has_unnamed_frames(store, &has_leftovers));
	if (!has_leftovers)
		return NULL;
	AUTO(resolver) struct resolver resolver = {.search.offline = true};
	TRY(part_load(&resolver.part, store));
	resolver.search.omit_sources = resolver.part.facts[FACT_sources_omitted].number;
	TRY(name_frames(&resolver));
	return store_commit(store, false);
}

static size_t count_sources(const struct part *part)
{
	size_t count = 0;
	vector_each(file, &part->files)
		count += file->has_text;
	return count;
}

static void compare(const struct part *before, const struct part *after,
		    struct resolution *resolution)
{
	for (object_id id = 1; id < after->objects.count; id++) {
		const struct stored_object *object = &after->objects.items[id];
		struct resolved_module module = {
			.path = arena_strdup(&resolution->arena, object->record.path),
			.before = before->objects.items[id].symbols.level,
			.now = {object->symbols.level,
				arena_strdup(&resolution->arena, object->symbols.problem)},
		};
		bool has_symbols_of_its_own =
			object->record.kind == OBJECT_KERNEL || object->record.kind == OBJECT_VDSO;
		if (!object->record.function &&
		    (!has_symbols_of_its_own || module.now.level > module.before))
			vector_push(&resolution->modules, module);
	}
	resolution->sources_added += count_sources(after) - count_sources(before);
}

struct error *resolve_again(struct store *store, const struct symbol_search *search,
			    struct resolution *resolution)
{
	AUTO(resolver) struct resolver resolver = {.search = *search, .is_thorough = true};
	TRY(part_load(&resolver.part, store));
	/* Source text that was kept out on purpose stays out, unless it is asked for. */
	resolver.search.omit_sources |=
		resolver.part.facts[FACT_sources_omitted].number && !search->source_folders.count;
	TRY(name_frames(&resolver));
	if (!resolver.search.omit_sources)
		seek_sources(&resolver);
	TRY(store_commit(store, true));
	AUTO(part) struct part after = {0};
	TRY(part_load(&after, store));
	compare(&resolver.part, &after, resolution);
	return NULL;
}

void resolution_deinit(struct resolution *resolution)
{
	vector_free(&resolution->modules);
	arena_deinit(&resolution->arena);
}
