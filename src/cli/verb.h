/* cli/ turns words into calls, and errors into messages. A verb is one thin file. */
#pragma once

#include "base/options.h"

struct verb {
	const char *name;
	const char *usage; /* what follows the name */
	const char *purpose;
	const char *choices_title;
	struct choice (*choice_at)(size_t index); /* NULL if no operand is a choice */
	struct grammar grammar;
	const char *examples;
	/* An error decides the exit status. Without one, it is `status`, which starts as 0. */
	struct error *(*run)(const struct arguments *arguments, int *status);
	bool exits_as_program; /* so its own failures must not look like a program's */
};

extern const struct verb collect_verb, report_verb, gui_verb, export_verb, control_verb,
	resolve_verb, doctor_verb, import_verb, compare_verb;

/* To standard error. */
void print_error(const struct error *error);
