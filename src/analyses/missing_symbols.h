/* The modules that lack names or lines, and the remedies. */
#pragma once

#include "query/selection.h"

struct module_without_symbols {
	const struct profile_module *module;
	const char *missing, *remedy;
	const char *note;     /* all of it in one line; NULL if that of another covers it */
	uint64_t self, total; /* of the leading metric */
	bool has_cpu_time;    /* else those are of another metric */
};

typedef VECTOR(struct module_without_symbols) module_without_symbols_list;

/* Those that the selection touches, the most touched first. `folder` is quoted for a shell. */
void list_modules_without_symbols(const struct selection *selection, const char *folder,
				  struct arena *arena, module_without_symbols_list *modules);
const char *symbol_level_description(enum symbol_level level);
