/*
 * reports/ draws what the query layer and the analyses have computed, and computes nothing.
 *
 * All that can fail is done before a report is written, so a failure leaves no half of one behind.
 * Whether the writing worked is for the caller to ask of the stream.
 */
#pragma once

#include <stdio.h>

#include "analyses/summary.h"
#include "query/views.h"

enum report_format {
	FORMAT_TEXT,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_HTML,
	FORMAT_PAGE, /* the JSON that the web interface reads */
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
	bool (*has_rows)(const struct profile *profile); /* NULL if any result may */
	const char *title;
	enum known_metric metric; /* that leads, if the result has it and the user names none */
	struct {
		size_t limit, depth;
		double min_percent;
	} text_defaults;
};

/* NULL past the last one. */
const struct report_kind *report_kind_at(size_t index);
/* NULL if there is none. */
const struct report_kind *report_kind_named(const char *name);
bool report_kind_suits(const struct report_kind *kind, const struct profile *profile);

struct report_request {
	const struct report_kind *kind;
	enum report_format format;
	struct query query;
	bool has_limit, has_depth, has_min_percent; /* else text has a default */
};

static inline void report_request_deinit(struct report_request *request)
{
	query_deinit(&request->query);
}

struct report {
	const struct report_request *request;
	const char *folder;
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

void report_write_asides(const text_list *notes, FILE *asides);
/* For an export: what bears on its numbers. */
void report_write_losses(const struct selection *selection, FILE *asides);
