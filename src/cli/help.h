/* The help pages, on standard output. */
#pragma once

#include "cli/verb.h"

void help_print_overview(const struct verb *const *verbs, size_t count);
void help_print_verb(const struct verb *verb);
