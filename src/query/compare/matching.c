#include "query/compare/matching.h"

#include <inttypes.h>

#include "base/text.h"
#include "query/ranking.h"

static uint32_t module_named(struct matching *matching, const char *name)
{
	uint32_t id = interner_add(&matching->module_names, bytes_of_text(name), NULL);
	vector_extend_to(&matching->modules, id + 1);
	return id;
}

static uint32_t module_of(struct matching *matching, const struct profile *profile,
			  const struct profile_function *function)
{
	return module_named(matching, profile->modules.items[function->module].name);
}

static void survey_modules(struct matching *matching, const struct compared_run *run)
{
	const struct profile *profile = run->profile;
	vector_each(frame, &profile->frames) {
		if (!frame->part)
			continue;
		uint32_t id = module_of(matching, profile,
					profile_function_at(profile, frame->first_place));
		struct matched_module *module = &matching->modules.items[id];
		const struct code_object *object =
			&frame->part->objects.items[frame->frame.object].record;
		struct bytes build = object->build_id.size
					     ? object->build_id
					     : bytes_of(&object->stamp, sizeof(object->stamp));
		module->has_several_builds |=
			module->build_id.size && !bytes_equal(module->build_id, build);
		module->build_id = build;
		module->is_on[run->side] = true;
	}
}

static bool is_only_on(const struct matching *matching, uint32_t id, enum side side)
{
	const struct matched_module *module = &matching->modules.items[id];
	return module->is_on[side] && !module->is_on[!side];
}

/* Such as app+0x1a40, which another build has somewhere else. */
static bool is_named_by_address(const struct profile *profile,
				const struct profile_function *function)
{
	const char *module = profile->modules.items[function->module].name;
	return text_starts_with(function->name, module) &&
	       text_starts_with(function->name + strlen(module), "+0x");
}

struct orphans {
	struct interner names;	  /* of functions */
	struct map before, after; /* their modules, by name */
	struct map functions_of;  /* how many, by module */
};

static void orphans_deinit(struct orphans *orphans)
{
	interner_deinit(&orphans->names);
	map_deinit(&orphans->before);
	map_deinit(&orphans->after);
	map_deinit(&orphans->functions_of);
}

static void list_orphans(struct matching *matching, const struct compared_run *run,
			 struct orphans *orphans)
{
	struct map *modules = run->side == SIDE_BEFORE ? &orphans->before : &orphans->after;
	vector_each(function, &run->profile->functions) {
		uint32_t module = module_of(matching, run->profile, function);
		if (!is_only_on(matching, module, run->side) ||
		    is_named_by_address(run->profile, function))
			continue;
		uint32_t name = interner_add(&orphans->names, bytes_of_text(function->name), NULL);
		if (map_get(modules, name))
			continue;
		map_put(modules, name, module);
		map_put(&orphans->functions_of, module,
			map_get(&orphans->functions_of, module) + 1);
	}
}

/* A module that is gone has become the new one that has most of its functions. */
static void find_successor(struct matching *matching, const struct orphans *orphans, uint32_t gone)
{
	AUTO(ranking) struct ranking heirs = {0};
	for (uint32_t name = 1; name <= orphans->names.keys.count; name++)
		if (map_get(&orphans->before, name) == gone && map_get(&orphans->after, name))
			ranking_add(&heirs, map_get(&orphans->after, name), 1);
	uint64_t fewer = MIN(map_get(&orphans->functions_of, gone),
			     map_get(&orphans->functions_of, heirs.best));
	if (!heirs.best || heirs.best_weight * 2 < fewer)
		return;
	struct matched_module *old = &matching->modules.items[gone],
			      *heir = &matching->modules.items[heirs.best];
	old->successor = heirs.best;
	heir->has_several_builds |=
		old->has_several_builds || !bytes_equal(old->build_id, heir->build_id);
}

void matching_init(struct matching *matching, const run_list *runs)
{
	*matching = (struct matching){0};
	vector_each(run, runs)
		survey_modules(matching, run);
	AUTO(orphans) struct orphans orphans = {0};
	vector_each(run, runs)
		list_orphans(matching, run, &orphans);
	for (uint32_t id = 1; id < matching->modules.count; id++)
		if (is_only_on(matching, id, SIDE_BEFORE))
			find_successor(matching, &orphans, id);
}

void matching_deinit(struct matching *matching)
{
	interner_deinit(&matching->module_names);
	vector_free(&matching->modules);
}

static bool shows_module(const struct query *query, enum query_key key)
{
	return key == KEY_function && !query_groups_by(query, KEY_module);
}

static bool shows_file(const struct query *query, enum query_key key)
{
	return key == KEY_source_line && !query_groups_by(query, KEY_source_file);
}

void matching_add_columns(const struct query *query, enum query_key key, struct table *table)
{
	if (shows_file(query, key))
		matching_add_columns(query, KEY_source_file, table);
	table_add_column(table,
			 (struct column){key_name(key), key_title(key), key_column_type(key)});
	if (shows_module(query, key))
		table_add_column(table, (struct column){key_name(KEY_module), key_title(KEY_module),
							COLUMN_TEXT, .is_detail = true});
}

static uint32_t present_module(struct matching *matching, const char *name)
{
	uint32_t id = module_named(matching, name);
	return matching->modules.items[id].successor ?: id;
}

static const char *present_name(struct matching *matching, const char *module)
{
	return (const char *)interner_key(&matching->module_names, present_module(matching, module))
		.data;
}

static void put_function(struct matching *matching, const struct profile *profile,
			 const struct profile_function *function, struct buffer *texts)
{
	const char *module = profile->modules.items[function->module].name;
	uint32_t id = present_module(matching, module);
	if (!is_named_by_address(profile, function))
		put_text(texts, function->name);
	else if (matching->modules.items[id].has_several_builds)
		put_format(texts, "[unnamed code in %s]", present_name(matching, module));
	else
		put_format(texts, "%s%s", present_name(matching, module),
			   function->name + strlen(module));
	put_u8(texts, 0);
}

void matching_put_value(struct matching *matching, const struct profile *profile,
			const struct query *query, struct pin value, struct buffer *texts)
{
	if (shows_file(query, value.key))
		matching_put_value(matching, profile, query,
				   (struct pin){KEY_source_file, value.value >> 32}, texts);
	if (value.key == KEY_function) {
		const struct profile_function *function = &profile->functions.items[value.value];
		put_function(matching, profile, function, texts);
		if (shows_module(query, value.key))
			put_cstr(texts,
				 present_name(matching,
					      profile->modules.items[function->module].name));
		return;
	}
	if (!column_is_text(key_column_type(value.key))) {
		put_format(texts, "%" PRIu64 "%c",
			   value.key == KEY_source_line ? (uint32_t)value.value : value.value, 0);
		return;
	}
	AUTO(table) struct table cells = {0};
	key_add_cells(profile, query, value.key, value.value, &cells);
	const char *text = cells.cells.items[0].text;
	bool is_of_program = value.key == KEY_process || value.key == KEY_thread;
	put_cstr(texts, value.key == KEY_source_file		   ? path_base_name(text)
			: value.key == KEY_module || is_of_program ? present_name(matching, text)
								   : text);
}
