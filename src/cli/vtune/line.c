#include "cli/vtune/line.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/vtune/folders.h"
#include "cli/vtune/vtune.h"
#include "reports/display.h"

void vtune_line_deinit(struct vtune_line *line)
{
	arguments_deinit(&line->arguments);
	buffer_deinit(&line->ignored);
	vector_free(&line->notes);
	arena_deinit(&line->arena);
}

static void print_line(const char *lead, const char *text)
{
	struct display display = display_for(stderr);
	display_line(&display, TONE_PLAIN, lead, text);
}

void vtune_print_error(const struct error *error)
{
	print_line("vtune: Error: ", error->message);
	if (error->remedy)
		print_line("vtune: Hint: ", error->remedy);
}

void vtune_say(const struct vtune_line *line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = must_vformat(format, arguments);
	va_end(arguments);
	if (!option_given(&line->arguments, "quiet"))
		print_line("vtune: ", text);
}

void vtune_note(struct vtune_line *line, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	AUTO_FREE char *text = must_vformat(format, arguments);
	va_end(arguments);
	vector_push(&line->notes, arena_strdup(&line->arena, text));
}

void vtune_ignore(struct vtune_line *line, const char *kind, const char *name)
{
	put_format(&line->ignored, "%s-%s%s", line->ignored.count ? ", " : "", kind, name);
}

void vtune_tell_notes(struct vtune_line *line)
{
	if (line->ignored.count)
		vtune_say(line, "Note: attune has no need of %s.", buffer_text(&line->ignored));
	vector_each(note, &line->notes)
		print_line("vtune: Warning: ", *note);
	line->ignored.count = line->notes.count = 0;
}

bool vtune_switch(const struct vtune_line *line, const char *name, bool usual)
{
	vector_each(option, &line->arguments.options) {
		const char *given = option->spec->name;
		if (text_equal(given, name))
			usual = true;
		else if (text_starts_with(given, "no-") && text_equal(given + strlen("no-"), name))
			usual = false;
	}
	return usual;
}

void vtune_list(struct vtune_line *line, const char *name, text_list *items)
{
	vector_each(option, &line->arguments.options) {
		char *rest = text_equal(option->spec->name, name)
				     ? arena_strdup(&line->arena, option->value)
				     : NULL;
		for (const char *item; (item = strsep(&rest, ","));)
			if (item[strspn(item, " ")])
				vector_push(items, item + strspn(item, " "));
	}
}

const char *vtune_report_knob(const struct vtune_line *line, const char *name)
{
	const char *value = NULL;
	vector_each(option, &line->arguments.options)
		if (text_equal(option->spec->name, "report-knob") &&
		    text_starts_with(option->value, name) && option->value[strlen(name)] == '=')
			value = option->value + strlen(name) + 1;
	return value;
}

struct error *vtune_choose(const char *what, const char *typed, const void *names, size_t count,
			   size_t size, size_t *index)
{
	AUTO(buffer) struct buffer all = {0};
	size_t matches = 0;
	for (size_t i = 0; i < count; i++) {
		const char *name = *(const char *const *)((const char *)names + i * size);
		put_format(&all, "%s%s", i ? ", " : "", name);
		if (!*typed || !text_starts_with(name, typed))
			continue;
		*index = i;
		matches++;
		if (text_equal(name, typed))
			return NULL;
	}
	return matches == 1 ? NULL
			    : error_remedy(error_usage("'%s' is no %s, or the start of several",
						       typed, what),
					   "choose one of: %s", buffer_text(&all));
}

void translation_add(struct translation *translation, const char *option, const char *value)
{
	arguments_add(&translation->arguments, translation->verb->grammar.tables, option, value);
}

/* The old form is KIND:FLAGS=PATH, where the kind is all, bin, sym or src. */
void translation_add_search_folders(struct translation *translation, struct vtune_line *line)
{
	vector_each(option, &line->arguments.options) {
		bool is_of_sources = text_equal(option->spec->name, "source-search-dir");
		if (!is_of_sources && !text_equal(option->spec->name, "search-dir"))
			continue;
		const char *value = option->value, *path = value;
		array_each(kind, ((const char *const[]){"all", "bin", "sym", "src"}))
			if (text_starts_with(value, *kind) && value[3] && strchr(":=", value[3]) &&
			    strchr(value, '='))
				path = strchr(value, '=') + 1;
		bool is_for_all = path > value && text_starts_with(value, "all");
		is_of_sources |= path > value && text_starts_with(value, "src");
		/* VTune passes over one that is not there. */
		if (access(path, F_OK) < 0) {
			vtune_note(line, "There is no folder '%s' to search.", path);
			continue;
		}
		path = absolute_path(&line->arena, path);
		if (!is_of_sources)
			translation_add(translation, "search-dir", path);
		if (is_of_sources || is_for_all)
			translation_add(translation, "source-search-dir", path);
	}
}

void translation_show(const struct translation *translation, const struct vtune_line *line)
{
	const struct arguments *arguments = &translation->arguments;
	AUTO(buffer) struct buffer command = {0};
	for (size_t i = 0; i < arguments->operands.count; i++) {
		put_text(&command, i == 1 ? " -- " : " ");
		put_shell_word(&command, arguments->operands.items[i]);
		for (size_t j = 0; !i && j < arguments->options.count; j++) {
			const struct given_option *option = &arguments->options.items[j];
			put_format(&command, " --%s%s", option->spec->name,
				   option->value ? " " : "");
			if (option->value)
				put_shell_word(&command, option->value);
		}
	}
	if (option_given(&line->arguments, "verbose"))
		vtune_say(line, "This is: attune %s%s", translation->verb->name,
			  buffer_text(&command));
}
