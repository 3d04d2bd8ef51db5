#include "symbols/search.h"

#include "base/text.h"

void search_add_tails(text_list *candidates, struct arena *arena, const char *folder,
		      const char *path, const char *extension)
{
	for (const char *tail = path; tail; tail = strchr(tail, '/')) {
		tail += strspn(tail, "/");
		vector_push(candidates, arena_format(arena, "%s/%s%s", folder, tail, extension));
	}
}

void search_add_binary(text_list *candidates, struct arena *arena,
		       const struct symbol_search *search, const char *path)
{
	vector_push(candidates, path);
	vector_each(folder, &search->binary_folders)
		search_add_tails(candidates, arena, *folder, path, "");
}

int search_fetch(const struct symbol_search *search, const struct code_object *object,
		 const char *path, bool is_of_build)
{
	return search->far ? search->far->fetch(search->far, object, path, is_of_build) : -1;
}

/* Hidden folders are where keys and tokens are kept. */
static bool lies_openly_in(const char *folder, const char *path)
{
	AUTO_FREE char *root = realpath(folder, NULL);
	const char *rest = root && text_starts_with(path, root) ? path + strlen(root) : "";
	return *rest == '/' && !strstr(rest, "/.");
}

int search_open_source(const struct symbol_search *search, const char *path)
{
	if (!search->far)
		return file_open_regular(path);
	AUTO_FREE char *real = realpath(path, NULL);
	bool is_allowed = real && lies_openly_in(".", real);
	vector_each(folder, &search->source_folders)
		is_allowed |= real && lies_openly_in(*folder, real);
	return is_allowed ? file_open_regular(real) : -1;
}
