/* Reports for programs. Times are seconds. */
#pragma once

#include <jansson.h>
#include <stdio.h>

#include "analyses/summary.h"

void json_write_table(FILE *out, const struct table *table);
void json_write_summary(FILE *out, const struct summary *summary);

/* Fifteen digits print a whole number of nanoseconds exactly. */
#define JSON_DUMP_FLAGS (JSON_REAL_PRECISION(15) | JSON_ENCODE_ANY)

json_t *json_of_cell(enum column_type type, union cell cell);
json_t *json_of_texts(const text_list *texts);
json_t *json_of_summary(const struct summary *summary);
const char *json_unit(const struct column *column);
