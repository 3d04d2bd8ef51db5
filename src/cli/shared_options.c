#include "cli/shared_options.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "reports/report.h"
#include "run/result.h"
#include "run/result_folder.h"

const struct option_spec result_options[] = {
	{"result-dir", 'r', "DIR", "the result (default: the newest one here)"},
	{0},
};

const struct option_spec output_options[] = {
	{"output", 'o', "FILE", "write to FILE instead of standard output"},
	{0},
};

const struct option_spec search_options[] = {
	{"search-dir", 0, "DIR", "also look here for binaries and debug files; repeatable"},
	{"source-search-dir", 0, "DIR", "also look here for source files; repeatable"},
	{0},
};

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
	search->omit_sources = option_given(arguments, "no-source");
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

struct error *print_summary(const char *folder)
{
	AUTO(result) struct result result = {0};
	TRY(result_open(&result, folder));
	struct report_request request = {report_kind_at(0), FORMAT_TEXT};
	AUTO(report) struct report report = {0};
	TRY(report_prepare(&report, &request, &result.profile, folder));
	fputc('\n', stderr);
	report_write(&report, stderr, stderr);
	return NULL;
}
