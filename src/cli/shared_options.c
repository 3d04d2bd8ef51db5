#include "cli/shared_options.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "run/result_folder.h"

const struct option_spec result_options[] = {
	{"result-dir", 'r', "DIR", "the result (default: the newest one here)"},
	{0},
};

const struct option_spec output_options[] = {
	{"output", 'o', "FILE", "write to FILE instead of standard output"},
	{0},
};

const struct option_spec selection_options[] = {
	{"filter", 0, "KEY=VALUE",
	 "only samples with that value, or without it (KEY!=VALUE); repeatable. The keys are "
	 "function, module, source_file, source_line, tier, thread, process, role, cpu, host and "
	 "rank, and "
	 "with waits sync_object, sync_kind, waker and state"},
	{"time-filter", 0, "BEGIN:END", "only samples in that range, in seconds from the start"},
	{"focus", 0, "NAME", "only stacks that pass through that function"},
	{"inline-mode", 0, "on|off",
	 "whether inlined functions are frames of their own (default: on)"},
	{"call-stack-mode", 0, "all|user-plus-one|user-only",
	 "charge system code to its caller, but for the first call into it, or wholly (default: "
	 "all)"},
	{"managed-mode", 0, "auto|native|managed|mixed",
	 "show only native code, only the methods of Java and other runtimes, or both (default: "
	 "auto, which is mixed)"},
	{"fold-recursion", 0, NULL, "show a recursive function once in each stack"},
	{0},
};

const struct option_spec search_options[] = {
	{"search-dir", 0, "DIR", "also look here for binaries and debug files; repeatable"},
	{"source-search-dir", 0, "DIR", "also look here for source files; repeatable"},
	{0},
};

static struct error *add_filter(void *query, const char *value)
{
	return query_add_filter(query, value);
}

static struct error *set_time_filter(void *query, const char *value)
{
	return query_set_time_filter(query, value);
}

struct error *read_selection_options(const struct arguments *arguments, struct query *query)
{
	TRY(option_each(arguments, "filter", add_filter, query));
	TRY(option_each(arguments, "time-filter", set_time_filter, query));
	unsigned inlining_is_off = 0, call_stack_mode = CALL_STACK_ALL, managed_mode = MANAGED_AUTO;
	TRY(option_choice(arguments, "inline-mode", &inlining_is_off));
	TRY(option_choice(arguments, "call-stack-mode", &call_stack_mode));
	TRY(option_choice(arguments, "managed-mode", &managed_mode));
	query->managed_mode = managed_mode;
	query->hides_inlined = inlining_is_off;
	query->call_stack_mode = call_stack_mode;
	query->focus = option_text(arguments, "focus");
	query->folds_recursion = option_given(arguments, "fold-recursion");
	return NULL;
}

static struct error *add_folder(void *folders, const char *folder)
{
	struct stat status;
	int code = stat(folder, &status) < 0 ? errno : S_ISDIR(status.st_mode) ? 0 : ENOTDIR;
	if (code)
		return error_remedy(error_os(code, "cannot search '%s'", folder),
				    "name the folder that holds the files");
	vector_push((text_list *)folders, folder);
	return NULL;
}

struct error *read_search_options(const struct arguments *arguments, struct symbol_search *search)
{
	TRY(option_each(arguments, "search-dir", add_folder, &search->binary_folders));
	return option_each(arguments, "source-search-dir", add_folder, &search->source_folders);
}

void symbol_search_deinit(struct symbol_search *search)
{
	vector_free(&search->binary_folders);
	vector_free(&search->source_folders);
}

struct error *output_open(const struct arguments *arguments, FILE **out)
{
	const char *path = option_text(arguments, "output") ?: "-";
	if (result_is_part_name(path_base_name(path)) && access(path, F_OK) == 0)
		return error_remedy(error_new("'%s' is a result, and would be overwritten", path),
				    "name a result with -r, and another file with -o");
	*out = text_equal(path, "-") ? stdout : fopen(path, "we");
	return *out ? NULL
		    : error_remedy(error_os(errno, "cannot write '%s'", path),
				   "give -o a file in a folder that you can write to");
}

struct error *output_close(const struct arguments *arguments, FILE *out)
{
	if (out == stdout)
		return NULL;
	bool has_failed = ferror(out);
	if (fclose(out) == 0 && !has_failed)
		return NULL;
	return error_remedy(error_os(errno, "cannot write '%s'", option_text(arguments, "output")),
			    "make room, or give -o a file on another disk");
}
