/* One command line of VTune's, and what its actions share. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "cli/verb.h"

struct vtune_line {
	struct arguments arguments;
	struct buffer ignored; /* the options that mean nothing here */
	text_list notes;       /* for after a report, whose first lines scripts count */
	struct arena arena;
};

void vtune_line_deinit(struct vtune_line *line);

/* A status line, unless it is told to be quiet. */
void vtune_say(const struct vtune_line *line, const char *format, ...) PRINTF_LIKE(2, 3);
void vtune_note(struct vtune_line *line, const char *format, ...) PRINTF_LIKE(2, 3);
void vtune_ignore(struct vtune_line *line, const char *kind, const char *name);
/* Prints and forgets all so far. */
void vtune_tell_notes(struct vtune_line *line);

/* Whichever of -NAME and -no-NAME came last. */
bool vtune_switch(const struct vtune_line *line, const char *name, bool usual);
/* The values of an option that is repeated, or has lists with commas. */
void vtune_list(struct vtune_line *line, const char *name, text_list *items);
/* The value of the last -report-knob of that name, or NULL. */
const char *vtune_report_knob(const struct vtune_line *line, const char *name);
/* `names` has `count` structs of `size` bytes that start with a name. A unique prefix will do. */
MUST_CHECK struct error *vtune_choose(const char *what, const char *typed, const void *names,
				      size_t count, size_t size, size_t *index);
#define VTUNE_CHOOSE(what, typed, table, index) \
	vtune_choose(what, typed, table, ARRAY_SIZE(table), sizeof(*(table)), index)

/* The arguments of one of attune's verbs, in the making. */
struct translation {
	const struct verb *verb;
	struct arguments arguments;
};

static inline void translation_deinit(struct translation *translation)
{
	arguments_deinit(&translation->arguments);
}

void translation_add(struct translation *translation, const char *option, const char *value);
void translation_add_search_folders(struct translation *translation, struct vtune_line *line);
/* With -verbose. */
void translation_show(const struct translation *translation, const struct vtune_line *line);

typedef struct error *vtune_action(struct vtune_line *line, const char *subject, int *status);
MUST_CHECK vtune_action vtune_collect, vtune_collect_with, vtune_report, vtune_command,
	vtune_finalize, vtune_import, vtune_archive;

/* For -help. They return NULL past the last. */
const char *vtune_analysis_at(size_t index);
const char *vtune_report_at(size_t index);
