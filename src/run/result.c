#include "run/result.h"

#include "run/result_folder.h"

/* A rank may not have got that far yet, or have been killed before. A damaged part fails later. */
static bool has_begun(const char *file)
{
	AUTO_CLOSE int fd = file_open_regular(file);
	AUTO(part) struct part part = {0};
	struct error *error = file_stamp(fd).size ? part_load_facts(&part, file) : NULL;
	bool is_damaged = error;
	error_free(error);
	return is_damaged || part.facts[FACT_start_time].number;
}

struct error *result_open(struct result *result, const char *folder)
{
	*result = (struct result){folder};
	AUTO_VECTOR text_list files = {0};
	TRY(result_folder_list_parts(&result->folder, &result->arena, &files));
	vector_each(file, &files) {
		bool is_last_hope = file == vector_last(&files) && !result->parts.count;
		if (!is_last_hope && !has_begun(*file))
			continue;
		struct store *store;
		TRY(store_open_copy(*file, &store));
		vector_push(&result->stores, store);
		TRY(resolve_leftovers(store));
		TRY(part_load(vector_push(&result->parts, (struct part){0}), store));
		TRY(part_check_names(vector_last(&result->parts)));
	}
	return profile_init(&result->profile, result->parts.items, result->parts.count);
}

void result_deinit(struct result *result)
{
	profile_deinit(&result->profile);
	vector_each(part, &result->parts)
		part_deinit(part);
	vector_each(store, &result->stores)
		store_close(*store);
	vector_free(&result->parts);
	vector_free(&result->stores);
	arena_deinit(&result->arena);
}

struct error *result_resolve(const char *folder, const struct symbol_search *search,
			     struct resolution *resolution)
{
	AUTO_VECTOR text_list files = {0};
	TRY(result_folder_list_parts(&folder, &resolution->arena, &files));
	vector_each(file, &files) {
		AUTO(store_pointer) struct store *store = NULL;
		TRY(store_open_for_update(*file, &store));
		TRY(resolve_again(store, search, resolution));
	}
	return NULL;
}

struct error *result_read_facts(const char *folder, struct arena *arena, struct part *part)
{
	AUTO_VECTOR text_list files = {0};
	TRY(result_folder_list_parts(&folder, arena, &files));
	return part_load_facts(part, files.items[0]);
}
