/* What each path answers. A parameter has the name and the meaning of a command line's option. */
#pragma once

#include "server/server.h"

struct parameter {
	const char *name, *value;
};

typedef VECTOR(struct parameter) parameter_list;

struct call {
	struct server *server;
	const char *subject; /* what follows a path that ends in a slash */
	struct arguments arguments;
	FILE *out; /* nothing is written to it on failure */
};

struct route {
	const char *path;
	struct error *(*answer)(struct call *call);
	const struct option_spec *const *options; /* ends in NULL */
	bool is_of_result;			  /* which is open by then */
	bool wants_latest; /* state of that; the other routes keep to the one whose ids a page has
			    */
	bool takes_collect_options;
	bool acts, is_html;
};

#define OPTIONS(...) ((const struct option_spec *const[]){__VA_ARGS__, NULL})

/* NULL if there is none. */
const struct route *route_at(const char *path);
MUST_CHECK struct error *route_follow(const struct route *route, struct server *server,
				      const char *path, const parameter_list *parameters,
				      FILE *out);

/* Each ends in a route without a path. */
extern const struct route result_routes[], comparison_routes[], collection_routes[];
