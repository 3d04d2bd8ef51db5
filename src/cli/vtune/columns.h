/* VTune's names for attune's metrics and for code. */
#pragma once

#include "cli/vtune/report.h"

/* One of the sheet's columns, and where one of attune's tables has its value. */
struct amount_source {
	size_t column;
	double scale;
};

typedef VECTOR(struct amount_source) source_list;

enum amounts_shown {
	SELF_AMOUNTS,
	SELF_AND_TOTAL_AMOUNTS,
	LEADING_AMOUNT,
};

/* NULL if its reports leave it out. */
const char *vtune_metric_title(const struct metric *metric, bool is_of_events, struct arena *arena);
const char *vtune_node_title(enum pipeline_node node, struct arena *arena);
MUST_CHECK struct error *add_amount_columns(struct vtune_report *report, const struct table *ours,
					    enum amounts_shown shown, source_list *sources);
void add_amount_cells(struct table *sheet, const struct table *ours, size_t row,
		      const source_list *sources);

MUST_CHECK struct error *find_start_addresses(struct vtune_report *report);
/* From the row's own cells, or from the function or module that is its last key. */
const char *label_in(struct vtune_report *report, const struct table *ours, size_t row,
		     const char *column);
const char *vtune_function_name(const char *name, const char *module, struct arena *arena);

/* Those that tell more of the keys. `columns` gets where label_in() finds them. */
void add_detail_columns(struct vtune_report *report, text_list *columns);
