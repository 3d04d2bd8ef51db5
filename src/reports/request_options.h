/* The options that put a question, on the command line and in a page's requests alike. */
#pragma once

#include "base/options.h"
#include "reports/report.h"

extern const struct option_spec selection_options[], table_options[], report_options[];

MUST_CHECK struct error *read_selection_options(const struct arguments *arguments,
						struct query *query);
/* Each also reads those of the one before. */
MUST_CHECK struct error *read_table_options(const struct arguments *arguments, struct query *query);
MUST_CHECK struct error *read_report_options(const struct arguments *arguments,
					     struct report_request *request);
