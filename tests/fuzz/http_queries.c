/* A path, and on each further line a parameter, as the HTTP library hands them over. */
#include "harness.h"

#include "server/routes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct server server;
	static bool is_among_results;
	is_among_results = is_among_results || chdir(GIVEN("")) == 0;
	AUTO(arena) struct arena arena = {0};
	char *rest = arena_copy(&arena, data, size);
	const char *path = strsep(&rest, "\n");
	AUTO_VECTOR parameter_list parameters = {0};
	while (rest) {
		char *value = strsep(&rest, "\n");
		const char *name = strsep(&value, "=");
		vector_push(&parameters, (struct parameter){name, value ?: ""});
	}
	gate_admits_site(path, parameters.count ? parameters.items->value : NULL);
	const struct route *route = route_at(path);
	/* The others start programs. */
	if (route && route->options && !route->acts && !route->takes_collect_options)
		error_free(route_follow(route, &server, path, &parameters, nowhere()));
	return 0;
}
