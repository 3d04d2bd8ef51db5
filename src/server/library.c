#include "server/library.h"

#include "base/clock.h"
#include "base/text.h"
#include "query/slices.h"
#include "run/result_folder.h"

static void list_folders(const struct library *library, struct arena *arena, text_list *folders)
{
	result_folder_list_in(".", arena, folders);
	vector_each(folder, folders)
		if (library->named && text_equal(*folder, library->named))
			return;
	if (library->named)
		vector_push(folders, library->named);
}

static const char *clean(struct arena *arena, const char *text)
{
	return text_made_valid(arena, text ?: "");
}

static json_t *describe(const char *folder, struct arena *arena)
{
	AUTO(part) struct part part = {0};
	struct error *error = result_read_facts(folder, arena, &part);
	const struct fact *facts = part.facts;
	uint64_t start = facts[FACT_start_time].number,
		 end = MAX(start, facts[FACT_end_time].number);
	json_t *entry = json_pack("{sssssssssIsfsbss}", "name", clean(arena, folder), "analysis",
				  clean(arena, facts[FACT_analysis].text), "command",
				  clean(arena, facts[FACT_command].text), "target",
				  clean(arena, facts[FACT_target].text), "wall_clock_start",
				  (json_int_t)facts[FACT_wall_clock_start].number, "elapsed_time",
				  ns_to_seconds(end - start), "is_finished",
				  facts[FACT_finished].number != 0, "problem",
				  clean(arena, error ? error->message : ""));
	error_free(error);
	return entry;
}

json_t *library_list(const struct library *library)
{
	AUTO(arena) struct arena arena = {0};
	AUTO_VECTOR text_list folders = {0};
	list_folders(library, &arena, &folders);
	json_t *results = json_array();
	vector_each(folder, &folders)
		json_array_append_new(results, describe(*folder, &arena));
	AUTO_FREE char *here = getcwd(NULL, 0);
	return json_pack("{ssssso}", "folder", clean(&arena, here), "named",
			 clean(&arena, library->named), "results", results);
}

/* Of its first part; zeroed if that cannot be read. */
static struct file_stamp stamp_of(const char *folder, struct arena *arena)
{
	AUTO_VECTOR text_list files = {0};
	error_free(result_folder_list_parts(&folder, arena, &files));
	AUTO_CLOSE int fd = files.count ? file_open_regular(files.items[0]) : -1;
	return fd < 0 ? (struct file_stamp){0} : file_stamp(fd);
}

static void close_folder(struct library *library)
{
	result_deinit(&library->result);
	free(library->open_folder);
	library->result = (struct result){0};
	library->open_folder = NULL;
}

static struct error *open_folder(struct library *library, const char *folder, struct arena *arena)
{
	struct file_stamp stamp = stamp_of(folder, arena);
	if (library->open_folder && text_equal(library->open_folder, folder) &&
	    memcmp(&stamp, &library->stamp, sizeof(stamp)) == 0)
		return NULL;
	close_folder(library);
	library->open_folder = must_strdup(folder);
	library->stamp = stamp;
	struct error *error = result_open(&library->result, library->open_folder);
	if (error)
		close_folder(library);
	else
		slices_make(&library->result.profile);
	return error;
}

static void *open_named(void *context)
{
	struct library *library = context;
	AUTO(arena) struct arena arena = {0};
	/* The first question meets the same error. */
	error_free(open_folder(library, library->named, &arena));
	return NULL;
}

struct error *library_open_ahead(struct library *library)
{
	AUTO(arena) struct arena arena = {0};
	AUTO(part) struct part part = {0};
	struct error *doubt = result_read_facts(library->named, &arena, &part);
	library->is_opening =
		!doubt && pthread_create(&library->opener, NULL, open_named, library) == 0;
	error_free(doubt);
	return library->is_opening ? NULL : open_folder(library, library->named, &arena);
}

static void await_opener(struct library *library)
{
	if (library->is_opening)
		pthread_join(library->opener, NULL);
	library->is_opening = false;
}

/* A page knows a folder only by what can be shown of its name. */
static bool is_called(const char *folder, const char *name, struct arena *arena)
{
	return text_equal(folder, name) || text_equal(text_made_valid(arena, folder), name);
}

static struct error *find_folder(const struct library *library, const char *name,
				 struct arena *arena, const char **found)
{
	AUTO_VECTOR text_list folders = {0};
	list_folders(library, arena, &folders);
	vector_each(folder, &folders) {
		*found = *folder;
		if (is_called(*folder, name, arena))
			return NULL;
	}
	return error_remedy(error_new("there is no result '%s' in this folder", name),
			    "choose one from the list, or start attune gui with -r DIR");
}

struct error *library_open(struct library *library, const char *name, bool wants_latest)
{
	await_opener(library);
	AUTO(arena) struct arena arena = {0};
	if (library->open_folder && !wants_latest && is_called(library->open_folder, name, &arena))
		return NULL;
	const char *folder = NULL;
	TRY(find_folder(library, name, &arena, &folder));
	return open_folder(library, folder, &arena);
}

static void close_runs(struct library *library)
{
	runs_deinit(&library->runs);
	library->runs = (struct runs){0};
	buffer_deinit(&library->names_of_runs);
}

struct error *library_open_runs(struct library *library, const text_list names[SIDE_COUNT])
{
	AUTO(arena) struct arena arena = {0};
	AUTO(buffer) struct buffer wanted = {0};
	AUTO_VECTOR run_list found = {0};
	for (enum side side = 0; side < SIDE_COUNT; side++) {
		vector_each(name, &names[side]) {
			const char *folder = NULL;
			TRY(find_folder(library, *name, &arena, &folder));
			vector_push(&found, (struct compared_run){NULL, folder, side});
			put_uleb(&wanted, side);
			put_uleb(&wanted, stamp_of(folder, &arena).modified);
			put_cstr(&wanted, folder);
		}
	}
	if (bytes_equal(buffer_bytes(&wanted), buffer_bytes(&library->names_of_runs)))
		return NULL;
	close_runs(library);
	vector_each(run, &found)
		TRY(runs_add(&library->runs, run->name, run->side));
	put_bytes(&library->names_of_runs, buffer_bytes(&wanted));
	return NULL;
}

void library_deinit(struct library *library)
{
	await_opener(library);
	close_folder(library);
	close_runs(library);
}
