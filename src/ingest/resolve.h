/* Names the frames of a result after its collection. Neither call makes any name worse. */
#pragma once

#include "model/names.h"
#include "store/store.h"
#include "symbols/search.h"

struct resolved_module {
	const char *path;
	enum symbol_level before;
	struct symbol_status now;
};

/* What a pass has done. A zeroed one is empty. */
struct resolution {
	VECTOR(struct resolved_module) modules;
	size_t sources_added;
	struct arena arena;
};

/* Names the frames that have no name yet, without the network. */
MUST_CHECK struct error *resolve_leftovers(struct store *store);
/* Looks again for every module's symbols and every missing source file, and commits. */
MUST_CHECK struct error *resolve_again(struct store *store, const struct symbol_search *search,
				       struct resolution *resolution);
void resolution_deinit(struct resolution *resolution);
