/* The help pages, on standard output. */
#pragma once

#include "cli/verb.h"

void help_print_overview(const struct verb *const *verbs, size_t count);
void help_print_entry(const char *name, const char *text, int name_width);
void help_print_verb(const struct verb *verb);
