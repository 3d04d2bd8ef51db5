/* What a result lacks or only estimates, in words. */
#pragma once

#include "query/selection.h"

struct module_without_symbols {
	const struct profile_module *module;
	const char *missing, *remedy;
	const char *note;     /* all of it in one line */
	uint64_t self, total; /* of the leading metric */
};

typedef VECTOR(struct module_without_symbols) module_without_symbols_list;

/* What bears on every number: losses, truncated stacks, an unfinished run. Texts go in `arena`. */
void quality_note_losses(const struct selection *selection, struct arena *arena, text_list *notes);
/* What else a reader of the summary should know about how the run went. */
void quality_note_run(const struct selection *selection, struct arena *arena, text_list *notes);

/* Those that the selection touches, the most touched first. `folder` is quoted for a shell. */
void quality_list_modules(const struct selection *selection, const char *folder,
			  struct arena *arena, module_without_symbols_list *modules);
const char *symbol_level_description(enum symbol_level level);
