#include "server/routes.h"

#include "base/text.h"

const struct route *route_at(const char *path)
{
	array_each(table, ((const struct route *const[]){result_routes, comparison_routes,
							 collection_routes}))
		for (const struct route *route = *table; route->path; route++)
			if (text_ends_with(route->path, "/") ? text_starts_with(path, route->path)
							     : text_equal(path, route->path))
				return route;
	return NULL;
}

static void call_deinit(struct call *call)
{
	arguments_deinit(&call->arguments);
}

struct error *route_follow(const struct route *route, struct server *server, const char *path,
			   const parameter_list *parameters, FILE *out)
{
	AUTO(call) struct call call = {server, path + strlen(route->path), .out = out};
	const char *result = server->library.named ?: "";
	vector_each(parameter, parameters) {
		if (route->is_of_result && text_equal(parameter->name, "result"))
			result = parameter->value;
		else if (route->options &&
			 !arguments_add(&call.arguments, route->options, parameter->name,
					parameter->value) &&
			 !(route->takes_collect_options &&
			   arguments_add(&call.arguments, server->launcher.options, parameter->name,
					 parameter->value)))
			return error_remedy(error_usage("unknown parameter '%s'", parameter->name),
					    "the parameters are the options of the command line, "
					    "without their hyphens");
	}
	if (route->is_of_result)
		TRY(library_open(&server->library, result, route->wants_latest));
	return route->answer(&call);
}
