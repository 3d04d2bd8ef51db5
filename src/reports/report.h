/*
 * reports/ draws what the query layer and the analyses have computed, and computes nothing.
 *
 * A report is prepared in full before it is written, so a failure leaves no half of one behind.
 * Whether the writing worked is for the caller to ask of the stream.
 */
#pragma once

#include <stdio.h>

#include "analyses/summary.h"
#include "query/views.h"

enum report_format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON
};

/* What `--function` means to a report. */
enum function_use {
	FUNCTION_IS_SUBJECT,
	FUNCTION_IS_FILTER,
	FUNCTION_IS_FOCUS
};

struct report_kind {
	const char *name;
	const char *purpose;
	view_function *view; /* NULL for the summary */
	enum function_use function_use;
	bool has_fixed_rows, is_tree;
	bool needs_waits;
	enum known_metric metric; /* that leads, if the result has it and the user names none */
	struct {
		size_t limit, depth;
		double min_percent;
	} text_defaults;
};

/* NULL past the last one. */
const struct report_kind *report_kind_at(size_t index);

struct report_request {
	const struct report_kind *kind;
	enum report_format format;
	struct query query;
	bool has_limit, has_depth, has_min_percent; /* else text has a default */
};

struct report {
	const struct report_request *request;
	struct selection selection;
	struct table table;
	struct summary summary;
};

/* Completes the request's query, and borrows it and the profile. `folder` holds the result. */
MUST_CHECK struct error *report_prepare(struct report *report, struct report_request *request,
					const struct profile *profile, const char *folder);
/* Notes that the format has no place for go to `asides`. */
void report_write(const struct report *report, FILE *out, FILE *asides);
void report_deinit(struct report *report);

/* For an export: what bears on its numbers. */
void report_write_losses(const struct selection *selection, FILE *asides);
