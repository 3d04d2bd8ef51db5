/* Options are declared once, in tables that both the parser and the help read. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

struct option_spec {
	const char *name; /* NULL ends a table */
	char letter;
	const char *value; /* what its value is called; NULL if it takes none */
	const char *help;
};

struct given_option {
	const struct option_spec *spec;
	const char *value;
};

struct arguments {
	VECTOR(struct given_option) options;
	text_list operands;
	bool wants_help;
};

/* A name that the first operand can have. */
struct choice {
	const char *name; /* NULL past the last */
	const char *purpose;
};

struct grammar {
	const struct option_spec *const *tables; /* ends in NULL */
	size_t operands_before_command;		 /* if not 0, the next operand ends the options */
	bool is_loose; /* a long option may have one dash, and the first operand ends the options */
};

/* `words[0]` is the verb. */
MUST_CHECK struct error *arguments_parse(struct arguments *arguments, struct grammar grammar,
					 int count, char **words);
void arguments_deinit(struct arguments *arguments);

/* As if it had been typed. Returns false if none of the tables has an option of that name. */
bool arguments_add(struct arguments *arguments, const struct option_spec *const *tables,
		   const char *name, const char *value);

/* The last one given under that name, or NULL. */
const struct given_option *option_given(const struct arguments *arguments, const char *name);
const char *option_text(const struct arguments *arguments, const char *name);
/* Calls `accept` for each one given under that name. */
MUST_CHECK struct error *option_each(const struct arguments *arguments, const char *name,
				     struct error *(*accept)(void *context, const char *value),
				     void *context);

/* These leave `value` as it is if the option was not given. */
MUST_CHECK struct error *option_number(const struct arguments *arguments, const char *name,
				       double least, double most, double *value);
MUST_CHECK struct error *option_count(const struct arguments *arguments, const char *name,
				      size_t *value);
/* The index of the value among the choices, `a|b|c`, that the option's table gives. */
MUST_CHECK struct error *option_choice(const struct arguments *arguments, const char *name,
				       unsigned *value);

/* The index of the first operand among the choices. */
MUST_CHECK struct error *operand_choice(const struct arguments *arguments, const char *what,
					struct choice (*choice_at)(size_t), size_t *index);
/* Fails if there are more operands than `count`. */
MUST_CHECK struct error *operands_end_at(const struct arguments *arguments, size_t count);
