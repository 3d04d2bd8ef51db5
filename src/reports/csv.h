/* Reports for spreadsheets and scripts: RFC 4180 fields, LF line ends, keys as the header. */
#pragma once

#include <stdio.h>

#include "analyses/summary.h"

/* In quotes if it holds one of the `delimiters`. */
void csv_write_text(FILE *out, const char *text, const char *delimiters);
void csv_write_table(FILE *out, const struct table *table);
/* One `key,value` row for each figure, finding, mark and note. */
void csv_write_summary(FILE *out, const struct summary *summary);
