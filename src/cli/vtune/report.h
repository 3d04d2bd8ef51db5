/* One of VTune's reports, in the making. */
#pragma once

#include "cli/vtune/sheet.h"
#include "query/views.h"
#include "run/result.h"

#define THEIR_UNKNOWN "[Unknown]"

enum showing {
	SHOW_VALUES,
	SHOW_PERCENT,
	SHOW_SAMPLES,
};

struct vtune_key {
	const char *name, *title;
	enum query_key ours; /* KEY_COUNT if attune has none like it */
	const char *column;  /* of attune's tables, that has its value */
};

struct vtune_report {
	struct vtune_line *line;
	struct result result;
	const struct profile *profile;
	struct query query;
	VECTOR(const struct vtune_key *) keys;
	bool is_by_address, has_only_events;
	enum showing showing;
	struct sheet_style style;
	struct selection selection;
	uint64_t *start_addresses; /* by function; 0 where that is not known */
	struct table sheet, appendix;
};

/* From the options that choose and group samples. */
MUST_CHECK struct error *vtune_read_question(struct vtune_report *report);
void vtune_print_keys(FILE *out);
/* Chooses the samples, and notes what bears on their numbers. */
MUST_CHECK struct error *vtune_select(struct vtune_report *report);

/* Each fills the sheet. */
typedef struct error *vtune_view(struct vtune_report *report);
MUST_CHECK vtune_view vtune_hotspots, vtune_top_down, vtune_call_stacks, vtune_call_graph,
	vtune_timeline, vtune_listing, vtune_difference;

MUST_CHECK struct error *vtune_write_summary(struct vtune_report *report, FILE *out);
/* To standard output, after another action. */
MUST_CHECK struct error *vtune_print_summary(struct vtune_line *line, const char *folder);
