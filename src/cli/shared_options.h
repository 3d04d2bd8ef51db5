/* Options and output that several verbs have. */
#pragma once

#include <stdio.h>

#include "base/options.h"

#include "symbols/search.h"

extern const struct option_spec result_options[], output_options[], search_options[];

MUST_CHECK struct error *read_search_options(const struct arguments *arguments,
					     struct symbol_search *search);
void symbol_search_deinit(struct symbol_search *search);

/* The file that -o names, or standard output. */
MUST_CHECK struct error *output_open(const struct arguments *arguments, FILE **out);
MUST_CHECK struct error *output_close(const struct arguments *arguments, FILE *out);
/* To standard error. */
MUST_CHECK struct error *print_summary(const char *folder);
