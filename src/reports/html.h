/* The web interface as one file. With answers inside it needs no server, and without it asks one.
 */
#pragma once

#include "base/options.h"
#include "reports/page.h"

enum {
	HTML_ROWS = 10000 /* of a table, unless the user gives a limit */
};

struct bytes html_page(void);
/* Its content security policy. */
const char *html_policy(void);

/* `reports` is an object of answers by their names. Releases both. */
void html_write(FILE *out, json_t *result, json_t *reports);

/* The summary, the call tree and its flame graph. */
struct html_export {
	json_t *result, *reports;
};

/* `arguments` has the options of the reports. */
MUST_CHECK struct error *html_export_prepare(struct html_export *export,
					     const struct arguments *arguments,
					     const struct profile *profile, const char *folder);
void html_export_write(struct html_export *export, FILE *out);
void html_export_deinit(struct html_export *export);
