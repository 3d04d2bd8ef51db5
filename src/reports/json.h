/* Reports for programs. Times are seconds. */
#pragma once

#include <stdio.h>

#include "analyses/summary.h"

void json_write_table(FILE *out, const struct table *table);
void json_write_summary(FILE *out, const struct summary *summary);
