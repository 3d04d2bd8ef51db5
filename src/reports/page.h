/* The answers that the web interface reads. web/src/api/types.ts gives their shapes. */
#pragma once

#include "reports/json.h"
#include "reports/report.h"

/* The metrics, views and keys that a result has. */
json_t *page_of_result(const struct profile *profile, const char *folder);
json_t *page_of_table(const struct table *table);
json_t *page_of_report(const struct report *report);

/* Releases `answer`. */
void page_write(FILE *out, json_t *answer);
