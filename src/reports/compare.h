/* A comparison of runs, with what a reader must know to trust it. */
#pragma once

#include <jansson.h>

#include "query/compare/tables.h"
#include "reports/report.h"

struct comparison_report {
	struct comparison comparison;
	struct table table; /* its title is the verdict on the total */
};

/* Completes the query, and borrows it and the runs. */
MUST_CHECK struct error *comparison_report_prepare(struct comparison_report *report,
						   const run_list *runs, struct query *query,
						   bool is_tree);
void comparison_report_write(const struct comparison_report *report, enum report_format format,
			     FILE *out, FILE *asides);
void comparison_report_deinit(struct comparison_report *report);

/* Tells of each row that has grown beyond noise, by more than `percent` of the total before. */
size_t comparison_write_regressions(const struct comparison *comparison, double percent,
				    FILE *asides);
