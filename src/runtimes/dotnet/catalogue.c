#include "runtimes/dotnet/catalogue.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/records.h"

enum {
	PAGE_SIZE = 1024,
	LARGEST_METHOD = 64 << 20,
	/* By then, all samples of code that has been replaced are named. */
	KEPT_SECONDS = 30,
	METHOD_IS_DYNAMIC = 1,
	METHOD_IS_JITTED = 8,
	TIER_SHIFT = 7,
	ASSEMBLY_IS_KNOWN = 1U << 30,
	ASSEMBLY_IS_COLLECTIBLE = 0x10,
};

typedef VECTOR(struct compilation *) compilation_list;

/* A method's map comes right before it, or right after. */
struct compiling_thread {
	uint64_t mapped_method;
	il_map runs;
	uint64_t unmapped_method, unmapped_start, unmapped_at;
};

static void *find_or_add(struct catalogue *catalogue, struct map *map, uint64_t key, size_t size)
{
	if (!map_get(map, key))
		map_put_pointer(map, key, arena_alloc(&catalogue->arena, 1, size));
	return map_get_pointer(map, key);
}

static uint64_t first_page(const struct compilation *compilation)
{
	return compilation->start / PAGE_SIZE;
}

static uint64_t last_page(const struct compilation *compilation)
{
	return (compilation->start + compilation->size - 1) / PAGE_SIZE;
}

static void retire(struct catalogue *catalogue, struct compilation *compilation)
{
	for (uint64_t page = first_page(compilation); page <= last_page(compilation); page++) {
		compilation_list *list = map_get_pointer(&catalogue->compilations_by_page, page);
		vector_each(slot, list)
			if (*slot == compilation)
				*slot = list->items[--list->count];
	}
	vector_free(&compilation->runs);
	free(compilation->name);
	free(compilation);
}

static void enter(struct catalogue *catalogue, struct compilation *compilation)
{
	for (uint64_t page = first_page(compilation); page <= last_page(compilation); page++) {
		compilation_list *list = find_or_add(catalogue, &catalogue->compilations_by_page,
						     page, sizeof(*list));
		for (size_t i = list->count; i-- > 0;) {
			struct compilation *other = list->items[i];
			if (other->replaced_at &&
			    other->replaced_at + KEPT_SECONDS * NS_PER_SECOND <
				    compilation->told_at)
				retire(catalogue, other);
			else if (!other->replaced_at && other->told_at < compilation->told_at &&
				 other->start < compilation->start + compilation->size &&
				 compilation->start < other->start + other->size)
				other->replaced_at = compilation->told_at;
		}
		vector_push(list, compilation);
	}
}

static struct compilation *find(const struct catalogue *catalogue, uint64_t address, uint64_t time)
{
	const compilation_list *list =
		map_get_pointer(&catalogue->compilations_by_page, address / PAGE_SIZE);
	struct compilation *before = NULL, *after = NULL;
	for (size_t i = 0; list && i < list->count; i++) {
		struct compilation *other = list->items[i];
		if (address - other->start >= other->size)
			continue;
		if (other->told_at <= time && (!before || other->told_at > before->told_at))
			before = other;
		if (other->told_at > time && (!after || other->told_at < after->told_at))
			after = other;
	}
	/* What a rundown lists was there already, unless it has been seen to come. */
	bool is_listed = after && after->is_of_rundown;
	return is_listed && (!before || before->start != after->start ||
			     !text_equal(before->name, after->name))
		       ? after
		       : before;
}

const struct compilation *catalogue_find(const struct catalogue *catalogue, uint64_t address,
					 uint64_t time)
{
	return find(catalogue, address, time);
}

static int by_offset(const void *left, const void *right)
{
	const struct il_run *a = left, *b = right;
	return COMPARE(a->offset, b->offset) ?: COMPARE(a->il_offset, b->il_offset);
}

static void give_map(struct compiling_thread *thread, struct compilation *compilation)
{
	compilation->runs = thread->runs;
	vector_sort(&compilation->runs, by_offset);
	*thread = (struct compiling_thread){0};
}

static void hear_of_map(struct catalogue *catalogue, struct compiling_thread *thread,
			struct cursor payload)
{
	uint64_t method = take_u64(&payload);
	take_bytes(&payload, 9); /* its version, and its extent */
	size_t count = take_u16(&payload);
	struct cursor il_offsets = cursor_over(take_bytes(&payload, count * sizeof(uint32_t)));
	struct cursor offsets = cursor_over(take_bytes(&payload, count * sizeof(uint32_t)));
	/* A long one comes in parts. */
	thread->runs.count = thread->mapped_method == method ? thread->runs.count : 0;
	thread->mapped_method = method;
	while (cursor_left(&offsets))
		vector_push(&thread->runs,
			    (struct il_run){take_u32(&offsets), (int32_t)take_u32(&il_offsets)});
	struct compilation *before =
		thread->unmapped_method == method
			? find(catalogue, thread->unmapped_start, thread->unmapped_at)
			: NULL;
	if (before && !before->runs.items)
		give_map(thread, before);
}

static const struct compilation *hear_of_method(struct catalogue *catalogue,
						struct compiling_thread *thread,
						const struct clr_event *event)
{
	static const char *const tiers[] = {
		"JIT", TIER_UNOPTIMISED,     "optimised",	  "Tier0", "Tier1",
		"OSR", "Tier0 instrumented", "Tier1 instrumented"};
	struct cursor payload = cursor_over(event->payload);
	struct compilation found = {.is_of_rundown = event->is_of_rundown, .told_at = event->time};
	found.method = take_u64(&payload);
	found.module = take_u64(&payload);
	found.start = take_u64(&payload);
	found.size = take_u32(&payload);
	found.token = take_u32(&payload);
	uint32_t flags = take_u32(&payload);
	found.tier = tiers[flags >> TIER_SHIFT & 7];
	found.is_dynamic = flags & METHOD_IS_DYNAMIC;
	AUTO(buffer) struct buffer name = {0};
	take_wide_text(&payload, &name);
	put_text(&name, "::");
	take_wide_text(&payload, &name);
	if (!payload.failed && catalogue_is_permanent(catalogue, &found) &&
	    !map_get(&catalogue->name_by_method, found.method))
		map_put_pointer(&catalogue->name_by_method, found.method,
				arena_strdup(&catalogue->arena, buffer_text(&name)));
	if (payload.failed || !(flags & (METHOD_IS_JITTED | METHOD_IS_DYNAMIC)) ||
	    found.size - 1 >= LARGEST_METHOD || found.start > INT64_MAX)
		return NULL;
	found.name = must_strdup(buffer_text(&name));
	if (thread->mapped_method == found.method) {
		give_map(thread, &found);
	} else {
		thread->unmapped_method = found.method;
		thread->unmapped_start = found.start;
		thread->unmapped_at = found.told_at;
	}
	catalogue->has_missed_start |= !catalogue->has_core_library;
	struct compilation *kept = must_copy(&found, sizeof(found));
	enter(catalogue, kept);
	return kept;
}

static void hear_of_module(struct catalogue *catalogue, const struct clr_event *event)
{
	struct cursor payload = cursor_over(event->payload);
	uint64_t id = take_u64(&payload);
	struct loaded_module module = {event->is_of_rundown ? 0 : event->time, take_u64(&payload),
				       .older = map_get_pointer(&catalogue->modules, id)};
	take_u64(&payload); /* its flags */
	AUTO(buffer) struct buffer path = {0};
	take_wide_text(&payload, &path);
	take_wide_text(&payload, NULL);
	take_u16(&payload);
	struct bytes guid = take_bytes(&payload, GUID_SIZE);
	if (!guid.data || (event->is_of_rundown && module.older &&
			   text_equal(module.older->path, buffer_text(&path))))
		return;
	memcpy(module.guid, guid.data, GUID_SIZE);
	module.path = arena_strdup(&catalogue->arena, buffer_text(&path));
	map_put_pointer(&catalogue->modules, id,
			arena_copy(&catalogue->arena, &module, sizeof(module)));
	catalogue->has_core_library |= strstr(module.path, "System.Private.CoreLib") != NULL;
}

static void hear_of_assembly(struct catalogue *catalogue, struct cursor payload)
{
	uint64_t id = take_u64(&payload);
	take_bytes(&payload, 2 * sizeof(uint64_t)); /* its domain and its binding */
	uint32_t flags = take_u32(&payload);
	if (!payload.failed)
		map_put(&catalogue->flags_by_assembly, id,
			map_get(&catalogue->flags_by_assembly, id) | flags | ASSEMBLY_IS_KNOWN);
}

const struct compilation *catalogue_hear(struct catalogue *catalogue, const struct clr_event *event)
{
	if (event->id == CLR_MODULE_LOAD)
		hear_of_module(catalogue, event);
	if (event->id == CLR_ASSEMBLY_LOAD)
		hear_of_assembly(catalogue, cursor_over(event->payload));
	if (event->id != CLR_IL_MAP && event->id != CLR_METHOD_LOAD)
		return NULL;
	struct compiling_thread *thread =
		find_or_add(catalogue, &catalogue->threads, event->tid, sizeof(*thread));
	if (event->id == CLR_METHOD_LOAD)
		return hear_of_method(catalogue, thread, event);
	hear_of_map(catalogue, thread, cursor_over(event->payload));
	return NULL;
}

struct loaded_module *catalogue_module_of(const struct catalogue *catalogue,
					  const struct compilation *compilation)
{
	struct loaded_module *module = map_get_pointer(&catalogue->modules, compilation->module);
	/* The core library is in use before it is told of. */
	while (module && module->older && module->since > compilation->told_at)
		module = module->older;
	return module;
}

bool catalogue_is_permanent(const struct catalogue *catalogue,
			    const struct compilation *compilation)
{
	const struct loaded_module *module = catalogue_module_of(catalogue, compilation);
	uint64_t flags = module ? map_get(&catalogue->flags_by_assembly, module->assembly) : 0;
	return flags && !(flags & ASSEMBLY_IS_COLLECTIBLE) && !compilation->is_dynamic;
}

void catalogue_deinit(struct catalogue *catalogue)
{
	map_each(page, &catalogue->compilations_by_page) {
		compilation_list *list = page->pointer;
		while (list->count)
			retire(catalogue, list->items[0]);
		vector_free(list);
	}
	map_each(entry, &catalogue->threads) {
		struct compiling_thread *thread = entry->pointer;
		vector_free(&thread->runs);
	}
	map_deinit(&catalogue->name_by_method);
	map_deinit(&catalogue->modules);
	map_deinit(&catalogue->flags_by_assembly);
	map_deinit(&catalogue->compilations_by_page);
	map_deinit(&catalogue->threads);
	arena_deinit(&catalogue->arena);
}
