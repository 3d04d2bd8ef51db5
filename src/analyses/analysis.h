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

struct finding {
	const char *title, *detail;
	const struct finding_stack *stacks; /* that it rests on */
	size_t stack_count;
};

/* The report that takes a reader further. */
struct next_step {
	const char *report;
	const char *function; /* NULL if the report needs none */
	const char *options;  /* quoted for a shell; may be NULL */
};

/* The most important first. A zeroed list is empty. */
struct findings {
	VECTOR(struct finding) list;
	struct next_step next_step;
	struct arena arena;
};

struct analysis {
	const char *name;
	const char *suffix; /* of its result folders */
	const char *purpose;
	struct plan plan; /* what the user's options start from */
	void (*find)(const struct selection *selection, struct findings *findings);
};

/* NULL past the last one. */
const struct analysis *analysis_at(size_t index);
/* NULL if there is none. */
const struct analysis *analysis_named(const char *name);

/* Both texts must outlive the list, or be in its arena. */
void findings_add(struct findings *findings, const char *title, const char *detail);
void findings_deinit(struct findings *findings);
