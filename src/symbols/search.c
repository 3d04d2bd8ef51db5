#include "symbols/search.h"

void search_add_tails(text_list *candidates, struct arena *arena, const char *folder,
		      const char *path, const char *extension)
{
	for (const char *tail = path; tail; tail = strchr(tail, '/')) {
		tail += strspn(tail, "/");
		vector_push(candidates, arena_format(arena, "%s/%s%s", folder, tail, extension));
	}
}
