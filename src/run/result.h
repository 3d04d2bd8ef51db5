/* A result that has been collected, or is being. */
#pragma once

#include "ingest/resolve.h"
#include "query/profile.h"

struct result {
	const char *folder;
	struct profile profile;
	VECTOR(struct store *) stores;
	VECTOR(struct part) parts;
	struct arena arena;
};

/*
 * With no `folder`, opens the newest result here. Frames that a collection left without names get
 * them, in memory: the result itself never changes.
 */
MUST_CHECK struct error *result_open(struct result *result, const char *folder);
void result_deinit(struct result *result);
/* Only the facts of its first part, which is quick. */
MUST_CHECK struct error *result_read_facts(const char *folder, struct arena *arena,
					   struct part *part);

/* Adds the symbols and sources that can be found now to the result in `folder`, or the newest. */
MUST_CHECK struct error *result_resolve(const char *folder, const struct symbol_search *search,
					struct resolution *resolution);
