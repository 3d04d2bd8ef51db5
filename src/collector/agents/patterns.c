#include "collector/agents/patterns.h"

#include <fnmatch.h>
#include <libiberty/demangle.h>

#include "base/text.h"

static const char *const system_folders[] = {"/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"};

static bool matches(struct patterns *patterns, struct bytes list, const char *name,
		    const char *other_name)
{
	bool is_found = false;
	for (struct cursor cursor = cursor_over(list); cursor_left(&cursor);) {
		const char *pattern = take_cstr(&cursor);
		if (text_equal(pattern, name) || text_equal(pattern, other_name) ||
		    fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, other_name, 0) == 0)
			map_put(&patterns->matched, (uintptr_t)pattern, is_found = true);
	}
	return is_found;
}

bool patterns_choose_module(struct patterns *patterns, const char *path, bool is_program)
{
	if (patterns->plan->traced_modules.size)
		return matches(patterns, patterns->plan->traced_modules, path,
			       path_base_name(path));
	array_each(folder, system_folders)
		if (text_starts_with(path, *folder))
			return is_program;
	return true;
}

bool patterns_choose_function(void *patterns, const char *symbol)
{
	const struct plan *plan = ((struct patterns *)patterns)->plan;
	if (!plan->traced_functions.size && !plan->skipped_functions.size)
		return true;
	/* The compiler's copies of a function, such as parse.constprop.0, go by its name. */
	AUTO_FREE char *plain =
		symbol ? must_format("%.*s", (int)strcspn(symbol, ".@"), symbol) : must_strdup("");
	AUTO_FREE char *demangled = cplus_demangle(plain, DMGL_AUTO);
	bool is_skipped = matches(patterns, plan->skipped_functions, plain, demangled ?: plain);
	return (!plan->traced_functions.size ||
		matches(patterns, plan->traced_functions, plain, demangled ?: plain)) &&
	       !is_skipped;
}

void patterns_note_unmatched(const struct patterns *patterns, struct guest_house *house)
{
	const struct plan *plan = patterns->plan;
	const struct {
		struct bytes list;
		const char *option, *remedy;
	} options[] = {
		{plan->traced_modules, "trace-module",
		 "a pattern is for a whole path or file name, as in 'libz.so*'"},
		{plan->traced_functions, "trace-function",
		 "it needs a symbol in the file of a traced module"},
		{plan->skipped_functions, "skip-function",
		 "it needs a symbol in the file of a traced module"},
	};
	array_each(option, options) {
		for (struct cursor cursor = cursor_over(option->list); cursor_left(&cursor);) {
			const char *pattern = take_cstr(&cursor);
			AUTO_FREE char *reason =
				must_format("--%s '%s' matched nothing; %s", option->option,
					    pattern, option->remedy);
			if (!map_get(&patterns->matched, (uintptr_t)pattern))
				house_note_untraced(house, 0, 0, reason);
		}
	}
}

void patterns_deinit(struct patterns *patterns)
{
	map_deinit(&patterns->matched);
}
