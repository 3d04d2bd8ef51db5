#include "cli/vtune/folders.h"

#include <ctype.h>
#include <dirent.h>

#include "base/file.h"
#include "base/text.h"

#define USUAL_TEMPLATE "r@@@{at}"
#define ANALYSIS_MARK "{at}"

const char *absolute_path(struct arena *arena, const char *path)
{
	AUTO_FREE char *here = *path == '/' ? NULL : getcwd(NULL, 0);
	return here ? arena_format(arena, "%s/%s", here, path) : path;
}

static const char *template_of(struct vtune_line *line, const char *typed)
{
	const char *base = option_text(&line->arguments, "user-data-dir");
	typed = typed ?: USUAL_TEMPLATE;
	char *path = arena_strdup(
		&line->arena,
		base && *typed != '/' ? arena_format(&line->arena, "%s/%s", base, typed) : typed);
	for (size_t end = strlen(path); end > 1 && path[end - 1] == '/';)
		path[--end] = '\0';
	return absolute_path(&line->arena, path);
}

/* -1 unless the name fits. One without a counter has 0. */
static long number_in(const char *name, const char *template)
{
	long number = 0;
	while (*template) {
		if (*template == '@' && isdigit((unsigned char)*name)) {
			number = strtol(name, (char **)&name, 10);
			template += strspn(template, "@");
		} else if (text_starts_with(template, ANALYSIS_MARK)) {
			template += strlen(ANALYSIS_MARK);
			while (islower((unsigned char)*name) &&
			       !(*template && text_equal(name, template)))
				name++;
		} else if (*name++ != *template ++) {
			return -1;
		}
	}
	return *name ? -1 : MIN(number, (long)INT32_MAX);
}

/* Its number is -1 if there is none. */
struct highest {
	long number;
	const char *path;
};

static struct highest highest_of(struct arena *arena, const char *template, bool must_be_result)
{
	struct highest highest = {-1};
	AUTO_FREE char *parent = path_folder(template);
	DIR *folder = opendir(parent);
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		long number = number_in(entry->d_name, path_base_name(template));
		const char *path = arena_format(arena, "%s/%s", parent, entry->d_name);
		if (number > highest.number &&
		    (!must_be_result ||
		     access(arena_format(arena, "%s/result.db", path), F_OK) == 0))
			highest = (struct highest){number, path};
	}
	if (folder)
		closedir(folder);
	return highest;
}

const char *vtune_new_folder(struct vtune_line *line, const char *suffix)
{
	const char *template = template_of(line, option_text(&line->arguments, "result-dir"));
	const char *rest = path_base_name(template);
	long number = highest_of(&line->arena, template, false).number + 1;
	AUTO(buffer) struct buffer path = {0};
	put_bytes(&path, bytes_of(template, rest - template));
	while (*rest) {
		size_t digits = strspn(rest, "@");
		bool is_mark = text_starts_with(rest, ANALYSIS_MARK);
		if (digits)
			put_format(&path, "%0*ld", (int)digits, number);
		else if (is_mark)
			put_text(&path, suffix);
		else
			put_u8(&path, *rest);
		rest += digits ?: is_mark ? strlen(ANALYSIS_MARK) : 1;
	}
	return arena_strdup(&line->arena, buffer_text(&path));
}

struct error *vtune_find_folder(struct vtune_line *line, const char *typed, const char **folder)
{
	const char *template = *folder = template_of(line, typed);
	if (text_ends_with(template, ".vtune") || text_ends_with(template, ".amplxe")) {
		AUTO_FREE char *parent = path_folder(template);
		*folder = access(arena_format(&line->arena, "%s/result.db", template), F_OK) == 0
				  ? template
				  : arena_strdup(&line->arena, parent);
	} else if (strpbrk(path_base_name(template), "@{") && access(template, F_OK) < 0) {
		*folder = highest_of(&line->arena, template, true).path;
	}
	return *folder ? NULL
		       : error_remedy(error_new("there is no result like '%s'", template),
				      "name one with -r DIR, or make one with -collect");
}
