#include "run/runs.h"

#include "base/text.h"
#include "run/result_folder.h"

static struct error *add_result(struct runs *runs, const char *folder, enum side side)
{
	AUTO_FREE char *path = realpath(folder, NULL);
	vector_each(run, &runs->list) {
		AUTO_FREE char *other =
			realpath(runs->results.items[run - runs->list.items]->folder, NULL);
		if (run->side == side && path && other && text_equal(path, other))
			return error_remedy(error_usage("'%s' is named twice", folder),
					    "each run counts once, or it would hide their spread");
	}
	struct result *result = *vector_push(&runs->results, must_calloc(1, sizeof(*result)));
	TRY(result_open(result, arena_strdup(&runs->arena, folder)));
	vector_push(&runs->list,
		    (struct compared_run){&result->profile, text_made_valid(&runs->arena, folder),
					  side});
	return NULL;
}

struct error *runs_add(struct runs *runs, const char *folder, enum side side)
{
	AUTO_VECTOR text_list inner = {0}, files = {0};
	struct error *lack = result_folder_list_parts(&folder, &runs->arena, &files);
	if (lack)
		result_folder_list_in(folder, &runs->arena, &inner);
	error_free(lack);
	if (!inner.count)
		return add_result(runs, folder, side);
	vector_each(name, &inner)
		TRY(add_result(runs, arena_format(&runs->arena, "%s/%s", folder, *name), side));
	return NULL;
}

void runs_deinit(struct runs *runs)
{
	vector_each(result, &runs->results) {
		result_deinit(*result);
		free(*result);
	}
	vector_free(&runs->results);
	vector_free(&runs->list);
	arena_deinit(&runs->arena);
}
