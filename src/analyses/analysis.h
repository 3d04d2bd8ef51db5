/*
 * analyses/ says what to collect, and what a result means. An analysis is a collection plan and
 * rules for findings; its metrics are the series that the plan brings.
 */
#pragma once

#include "model/plan.h"
#include "query/selection.h"

struct finding_stack {
	const char *thread;
	uint32_t tid;
	const char *const *frames; /* innermost first */
	size_t depth;
};

/* A report that takes a reader further. Its options are NULL or 0 where it needs none. */
struct evidence {
	const char *report; /* NULL if there is none; "timeline" is a view of the browser's */
	const char *function, *metric, *group_by, *filter;
	uint64_t begin, end; /* from the start of the run */
	const char *slowest;
};

struct finding {
	const char *title, *detail;
	const struct finding_stack *stacks; /* that it rests on */
	size_t stack_count;
	struct evidence evidence;
};

/* The most important first. A zeroed list is empty. */
struct findings {
	VECTOR(struct finding) list;
	struct evidence next_step;
	const char *next_collection; /* a command, which takes the place of that */
	struct arena arena;
};

struct study;

struct analysis {
	const char *name;
	const char *suffix; /* of its result folders */
	const char *purpose;
	struct plan plan; /* what the user's options start from */
	/* What a browser starts with: a metric, and nested keys, each list joined by commas. */
	const char *metric;
	const char *const *groupings; /* ends in NULL */
	void (*find)(const struct study *study);
	/* The metric that all its reports are led by, or NULL. May be NULL. */
	const char *(*lead)(const struct profile *profile);
	bool blames_callers; /* or its top functions would be read and write, or operator new */
	bool shows_parallel_runtimes; /* in its summary */
};

/* NULL past the last one. */
const struct analysis *analysis_at(size_t index);
/* These give NULL if there is none. */
const struct analysis *analysis_named(const char *name);
const struct analysis *analysis_of(const struct profile *profile);

/* NULL if the result's analysis leaves that to each report. */
const char *analysis_lead(const struct profile *profile);

/* Both texts must outlive the list, or be in its arena. */
void findings_add(struct findings *findings, const char *title, const char *detail);
void findings_deinit(struct findings *findings);
